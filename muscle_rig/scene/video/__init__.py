"""A video of an actor as keyframes, sound and a screen."""
