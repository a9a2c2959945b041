"""The artist's objects as a face and its poses."""
