"""Fitting the face to a scan. Lengths are mm in the canonical frame."""
