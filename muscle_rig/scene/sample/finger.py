"""A finger to press a face with."""

import bpy
import bmesh
import numpy as np
from bpy.types import Collection, Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...core.arrays import Floats
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface, unit
from ..blender.channels import Channel
from ..blender.colours import flat_material

RADIUS, LENGTH = 0.008, 0.05  # metres
# Canonical: from the left corner of the mouth to a point inside the cheek, and from there toward the finger.
_TO_CHEEK, _OUTWARD = np.array([8.0, 17.0, 6.0]), unit(np.array([0.75, -0.6, -0.2]))
_AFAR = 80.0


def add_finger(collection: Collection) -> Object:
    """A closed capsule along +Z with its tip at the origin."""
    capsule = bmesh.new()
    # With an odd number of bands, the one at the equator stretches into the shaft.
    bmesh.ops.create_uvsphere(capsule, u_segments=32, v_segments=17, radius=RADIUS)
    for vertex in capsule.verts:
        vertex.co.z += LENGTH - RADIUS if vertex.co.z > 0 else RADIUS
    mesh = bpy.data.meshes.new("Finger")
    capsule.to_mesh(mesh)
    mesh.shade_smooth()
    mesh.materials.append(flat_material("Glove", (0.2, 0.38, 0.62, 1)))
    finger = bpy.data.objects.new("Finger", mesh)
    collection.objects.link(finger)
    return finger


def cheek(skin: Surface, mouth_corner: Floats) -> Floats | None:
    """Where the finger touches, if there is skin. All is canonical."""
    tree = BVHTree.FromPolygons(skin.vertices.tolist(), skin.triangles.tolist())
    touch = tree.ray_cast(mouth_corner + _TO_CHEEK + _AFAR * _OUTWARD, -_OUTWARD, 1.5 * _AFAR)[0]
    return None if touch is None else np.array(touch)


def pressing(finger: Object, touch: Floats, path: Floats, to_world: Floats) -> dict[Channel, Floats]:
    """Size and aim it, and return the curves that move it. path: as in a `SampleTake`."""
    finger.scale = [1000 * abs(np.linalg.det(to_world)) ** (1 / 3)] * 3
    finger.rotation_euler = Vector(to_world[:3, :3] @ _OUTWARD).to_track_quat("Z", "Y").to_euler()
    tips = transformed(to_world, touch + path @ np.array([_OUTWARD, (0, 0, 1)]))
    return {Channel(finger, "location", axis): tips[:, axis] for axis in range(3)}
