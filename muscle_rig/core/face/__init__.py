"""The face model x = T(j)(n + B b), and what can be found out about a face."""
