"""A shot as a job for a render farm."""
