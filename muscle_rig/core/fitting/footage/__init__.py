"""Fitting to footage. Lengths are canonical mm; pixels count from the top left, with their centres at halves."""
