"""The objects that we add to the scene. Each is a child of its face, and tagged with its kind."""

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object
from mathutils import Matrix

from ...core.arrays import Floats
from . import storage

TAG = "muscle_rig_display"
_OUR_TREES = ".Muscle Rig"  # a copy of the face has the artist's too


def helpers(face: Object, kind: str) -> list[Object]:
    return [child for child in face.children if child.get(TAG) == kind]


def add_helper(face: Object, name: str, kind: str, mesh: Mesh | None = None) -> Object:
    obj = bpy.data.objects.new(name, mesh)
    obj[TAG] = kind
    obj.parent = face
    scene = bpy.context.scene
    homes = (c for c in face.users_collection if not (c.library or c.override_library) and scene.user_of_id(c))
    next(homes, scene.collection).objects.link(obj)
    return obj


def hand_over_active(face: Object) -> None:
    """Before helpers are hidden or removed, so that the panel stays on the face."""
    objects = bpy.context.view_layer.objects
    if objects.active and TAG in objects.active:
        objects.active = face


def placed_mesh(obj: Object, to_world: Floats, depsgraph: Depsgraph) -> Mesh | None:
    """Put a helper where `to_world` says, and return its mesh, if that can be written."""
    if obj.library or obj.data.is_editmode:
        return None
    if obj.data.users > 1 or obj.data.library:  # shared with a duplicate or a library, which has its own pose
        obj.data = obj.data.copy()
    placement = np.linalg.solve(np.array(obj.parent.evaluated_get(depsgraph).matrix_world), to_world)
    obj.matrix_parent_inverse = Matrix(placement.tolist())
    return obj.data


def remove_helpers(face: Object, kind: str) -> None:
    for obj in helpers(face, kind):
        if not obj.library:
            trees = {getattr(modifier, "node_group", None) for modifier in obj.modifiers}
            held = obj.data, *(tree for tree in trees if tree and tree.name.startswith(_OUR_TREES))
            bpy.data.objects.remove(obj)
            for data in held:
                storage.release(data)
