"""The long jobs, and a second process to run them in, because a factorisation or a compile cannot be interrupted."""
