"""The plain keys and the simulation as functions of the pose, with their derivatives."""
