"""From a list of terms to their equilibrium."""
