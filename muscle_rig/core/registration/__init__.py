"""Finding the face on a mesh, for Build, Transfer and scans alike. Start at `registering.py`."""
