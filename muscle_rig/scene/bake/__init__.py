"""The correction as ordinary shape keys."""
