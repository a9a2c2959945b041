"""`blender --command muscle_rig` and `python -m muscle_rig`."""
