"""Showing a stored correction, and only for the pose that it was solved for."""
