"""The correction that Live has found. The modifier adds it wherever it has no current frame."""

from bpy.types import Object

from ...core.arrays import Floats
from ..blender import storage
from ..blender.meshes import mesh_of, set_vertices, vertices
from ..rig.rigged import own_parts
from .display import find_modifier, get_input, set_input
from .player import LIVE


def is_shown(face: Object) -> bool:
    return _holder(face) is not None


def read(face: Object) -> Floats | None:
    holder = _holder(face)
    return vertices(mesh_of(holder)) if holder else None


def show(face: Object, offsets: Floats) -> None:
    """offsets: as `frame_store.localiser` gives them."""
    holder = _holder(face)
    # A duplicate of the face starts with the original's holder.
    if holder and holder.get("owner") == str(face.session_uid) and len(mesh_of(holder).vertices) == len(offsets):
        set_vertices(mesh_of(holder), offsets)
        mesh_of(holder).update_tag()
        return
    holder = storage.holder(storage.cloud("offsets", offsets))
    holder["owner"] = str(face.session_uid)
    _attach(face, holder)


def hide(face: Object) -> None:
    if _holder(face):
        _attach(face, None)


def _holder(face: Object) -> Object | None:
    modifier = find_modifier(face)
    return get_input(modifier, LIVE) if modifier else None


def _attach(face: Object, holder: Object | None) -> None:
    earlier = _holder(face)
    for modifier in filter(None, map(find_modifier, own_parts(face))):
        set_input(modifier, LIVE, holder)
        modifier.node_group = modifier.node_group  # or Blender does not notice the new dependency
    storage.release(earlier)
