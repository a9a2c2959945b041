"""A warm worker for a face, so that nobody waits for imports, kernels and a factorisation."""
