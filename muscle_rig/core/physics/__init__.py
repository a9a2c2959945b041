"""The energies of the flesh and their equilibrium. Millimetres and kilopascals."""
