"""The objects of a transfer."""
