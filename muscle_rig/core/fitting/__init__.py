"""Solving for the controls: what all fits share, and a package for each kind of evidence."""
