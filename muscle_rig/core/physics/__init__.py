"""The energies of the flesh and their equilibrium. Millimetres and kilopascals."""

# Raise it with any change that moves a result by more than the tolerance: Simulate then replaces the stored frames.
PHYSICS_VERSION = 1
