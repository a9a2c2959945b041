"""What keeps the skin out of itself, the teeth, the eyes and props, and the flesh out of the bones."""
