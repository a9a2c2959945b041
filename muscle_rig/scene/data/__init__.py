"""The formats of what a .blend holds, with their versions and migrations."""
