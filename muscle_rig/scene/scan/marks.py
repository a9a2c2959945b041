"""Empties, children of a scan, by which the artist says where its eyes, nose and mouth are."""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.geometry.alignment import transformed
from ..blender.helpers import add_helper, helpers, remove_helpers
from ..face.skinning import inverse, world_matrix

POINTS = {
    "eye_outer.R": "Right Eye, Outer Corner",
    "eye_inner.R": "Right Eye, Inner Corner",
    "eye_inner.L": "Left Eye, Inner Corner",
    "eye_outer.L": "Left Eye, Outer Corner",
    "nose_tip": "Tip of the Nose",
    "mouth_corner.R": "Mouth, Right Corner",
    "mouth_corner.L": "Mouth, Left Corner",
    "chin": "Chin",
}
_KIND = "scan mark"
_SIZE = 0.01  # of the scan's


def marks(scan: Object) -> dict[str, Object]:
    return {obj["feature"]: obj for obj in helpers(scan, _KIND) if obj.get("feature") in POINTS}


def mark(scan: Object, name: str, point: Floats) -> None:
    """point: in the world."""
    bpy.context.view_layer.update()
    local = transformed(inverse(world_matrix(scan), scan), point)
    empty = marks(scan).get(name) or add_helper(scan, name, _KIND)
    empty["feature"], empty.location, empty.matrix_parent_inverse = name, local, Matrix()
    empty.empty_display_type, empty.show_in_front, empty.show_name = "SPHERE", True, True
    empty.empty_display_size = _SIZE * float(np.linalg.norm(np.ptp(scan.bound_box, axis=0)))


def marked_points(scan: Object, to_world: Floats) -> dict[str, Floats]:
    return {
        name: transformed(to_world @ np.array(empty.matrix_parent_inverse), np.array(empty.location))
        for name, empty in marks(scan).items()
    }


def clear(scan: Object) -> None:
    remove_helpers(scan, _KIND)
