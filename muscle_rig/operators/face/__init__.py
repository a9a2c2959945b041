"""What Build finds on a face, and the artist's corrections to it."""
