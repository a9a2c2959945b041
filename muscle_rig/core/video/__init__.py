"""From a video of an actor to the weights of a character's keys. docs/video.md has the method."""
