"""Wrinkles and blood flow, as modifiers and a shader that need no add-on."""
