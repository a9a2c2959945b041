"""Simulating a shot, here or on a farm."""
