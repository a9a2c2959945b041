"""Performances from capture files: tables of weights by time."""
