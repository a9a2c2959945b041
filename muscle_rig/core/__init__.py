"""Private. The mathematics, on plain arrays; nothing here imports bpy."""
