"""Baking and exporting."""
