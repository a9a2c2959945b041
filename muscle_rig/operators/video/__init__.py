"""Capture from Video, and what goes with it."""
