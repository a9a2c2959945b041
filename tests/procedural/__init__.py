"""A small human head made from tables, in the canonical frame: millimetres, origin between the eyes, -Y front."""
