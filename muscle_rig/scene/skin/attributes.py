"""What the tension modifier leaves on the mesh's points. docs/wrinkles.md says what each means."""

STRETCH, COMPRESSION, BLOOD_FLOW = "skin_stretch", "skin_compression", "blood_flow"
DEPTHS = "wrinkle_depths"  # of the three layers, in the object's units for each mm of the pictures
# Where the point is in the pictures. Z is minus the mesh's coarseness, until the wrinkle modifier sets it to what the
# geometry carries: from 0 to 1 of the soft picture, and then from 1 to 2 of the rest.
SPOT = "wrinkle_spot"
