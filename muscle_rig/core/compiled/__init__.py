"""Formulas for one element, run for many at once on the processor's vector units."""
