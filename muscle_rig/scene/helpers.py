"""The objects that we add to the scene. Each is a child of its face, and tagged with its kind."""

import bpy
from bpy.types import Mesh, Object

from . import storage

TAG = "muscle_rig_display"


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


def remove_helpers(face: Object, kind: str) -> None:
    for obj in helpers(face, kind):
        if not obj.library:
            mesh = obj.data
            bpy.data.objects.remove(obj)
            storage.release(mesh)
