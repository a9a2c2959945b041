"""Bones, flesh and muscles under a face, and their Poisson morphs."""
