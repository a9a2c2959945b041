"""Simulating a shot, and keeping its results in step with the scene."""
