"""The manual that comes with the add-on."""
