"""Fit to footage."""
