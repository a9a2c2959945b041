"""The rig that an object holds, and its settings."""
