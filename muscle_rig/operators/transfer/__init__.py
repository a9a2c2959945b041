"""Transfer Shape Keys."""
