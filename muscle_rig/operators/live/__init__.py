"""Live: a worker corrects the pose that is on screen, wherever no current frame does."""
