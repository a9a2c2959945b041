"""Building, editing and removing a rig."""
