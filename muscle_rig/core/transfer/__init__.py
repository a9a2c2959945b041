"""Carrying the deformations of a keyed face, the source, to a face of any other mesh, the target."""
