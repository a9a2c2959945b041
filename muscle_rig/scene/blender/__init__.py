"""Blender's own data, with no knowledge of faces. What differs between its versions ends here."""
