"""The anatomy and the heat maps in the viewport."""
