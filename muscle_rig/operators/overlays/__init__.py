"""Seeing what the simulation does."""
