"""Scans, and the results of a fit to them."""
