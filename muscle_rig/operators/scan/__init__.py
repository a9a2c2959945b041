"""Fit to Scan."""
