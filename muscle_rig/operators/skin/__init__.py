"""Wrinkles."""
