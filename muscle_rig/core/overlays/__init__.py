"""What the viewport shows of a rig without solving it."""
