"""Answers that are quick enough to drag a control by, and near the equilibrium."""
