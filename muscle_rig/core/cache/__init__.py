"""Solved poses: how they are recognised, which frames show them, and their files."""
