"""What the animator touches, and keyframing it."""
