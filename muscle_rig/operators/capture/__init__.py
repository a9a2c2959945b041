"""Import Capture."""
