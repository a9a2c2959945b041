"""What the tension modifier leaves on the mesh's points. docs/wrinkles.md says what each means."""

STRETCH, COMPRESSION, BLOOD_FLOW = "skin_stretch", "skin_compression", "blood_flow"
DEPTHS = "wrinkle_depths"  # of the three layers
MM = "wrinkle_unit"  # a millimetre at life size, in the object's units
# Where the point is in the pictures. Z is minus the mesh's coarseness, until the wrinkle modifier sets it to what the
# geometry carries: from 0 to 1 of the soft picture, and then from 1 to 2 of the rest.
SPOT = "wrinkle_spot"
