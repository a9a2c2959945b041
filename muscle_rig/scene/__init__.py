"""Private. Blender data to arrays and back: faces, poses, stored rigs and their display."""
