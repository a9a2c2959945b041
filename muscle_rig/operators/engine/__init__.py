"""Exporting to a game engine."""
