"""The surface of the skin: its strain, its wrinkles and its blood."""
