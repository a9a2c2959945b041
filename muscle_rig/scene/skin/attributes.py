"""What the modifiers leave on the mesh's points. They are few and wide, since a Subdivision pays for each."""

STRAIN = "skin_strain"  # stretch, compression and blood flow; docs/wrinkles.md says what they mean
DEPTHS = "wrinkle_depths"  # of the three layers
# One millimetre out of the skin. Unlike the mesh's normals it is the same on both sides of a seam, and it costs a
# quarter of what those do on a subdivided mesh.
OUTWARD = "wrinkle_outward"
SPOT = "wrinkle_spot"  # in the pictures; Z is the mesh's fineness: `Region.softness` over the length of its edges
CUTS = "wrinkle_cuts"  # into how many each edge was cut since
