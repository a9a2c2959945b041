"""Correcting the pose that is on screen."""
