"""The plate behind the camera, its curves, and the results of a fit to it."""
