"""What we refuse to read, and what we read with a reservation."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.errors import RigError
from ..blender.meshes import basis, mesh_of
from ..blender.mirroring import mirror_of
from .shape_keys import check_key_count, key_blocks
from .skinning import armature_modifiers, deformer

MAX_VERTICES = 2_000_000

_APPLY = "apply it to a copy for each shape key and use Join as Shapes"
_MUST_BE_FIRST = "must be first in the stack, where the correction goes."
_REBUILDS = f"replaces the surface that the shape keys move. Remove it, or {_APPLY}."
_OVERRIDES = "overrides the shape keys. Remove it or turn it off."
_UNSUPPORTED = {
    "SOFT_BODY": f"{_MUST_BE_FIRST} Remove it.",
    **dict.fromkeys(("REMESH", "SKIN", "SCREW", "WIREFRAME", "OCEAN", "VOLUME_TO_MESH"), _REBUILDS),
    **dict.fromkeys(("MESH_CACHE", "MESH_SEQUENCE_CACHE"), _OVERRIDES),
}


def check_face(face: Object | None) -> Object:
    """Refuse an object that cannot be the skin of a face."""
    if face is None:
        raise RigError("There is no active object. Select the face.")
    if face.type != "MESH":
        raise RigError(f'"{face.name}" is not a mesh. Select the mesh of the face.')
    check_part(face)
    return face


def check_parts(parts: Sequence[Object]) -> None:
    check_face(parts[0] if parts else None)
    for part in parts[1:]:
        check_part(part)
    _check_vertex_count(sum(len(mesh_of(part).vertices) for part in parts), parts[0])


def check_part(part: Object) -> None:
    """Refuse a mesh object whose motion we cannot follow."""
    mesh = mesh_of(part)
    if mesh.is_editmode:
        raise RigError(f'"{part.name}" is in Edit Mode, so its latest changes cannot be read. Go to Object Mode.')
    if not len(mesh.polygons):
        raise RigError(f'"{part.name}" has no polygons. Select the mesh of the face.')
    _check_vertex_count(len(mesh.vertices), part)
    check_key_count(len(key_blocks(part)), part)
    if mesh.shape_keys and not mesh.shape_keys.use_relative:
        raise RigError(f'"{part.name}" has absolute shape keys. Turn on Relative under its list of shape keys.')
    _check_modifiers(part)
    _check_mirror(part)
    if not np.isfinite(basis(part)).all():
        raise RigError(f'"{part.name}" has coordinates that are not numbers. Delete or move those vertices.')


def check_has_keys(face: Object) -> None:
    if key_blocks(face):
        return
    remedy = "Pose its bones, or give it keys under Transfer" if deformer(face) else "Press Build to give it some"
    raise RigError(f'"{face.name}" has no shape keys. {remedy}.')


def check_whole(parts: Sequence[Object]) -> None:
    """For work that writes shape keys."""
    for part in parts:
        if mirror := mirror_of(part):
            raise RigError(
                f'"{part.name}" is half a mesh, and a shape key cannot differ between the halves of "{mirror.name}". '
                f"Make the mesh whole: {_APPLY}."
            )


def _check_mirror(part: Object) -> None:
    mirrors = [m for m in part.modifiers if m.type == "MIRROR" and (m.show_viewport or m.show_render)]
    if not mirrors:
        return
    mirror, fault = mirrors[0], ""
    before = [m for m in part.modifiers[: part.modifiers.find(mirror.name)] if m.show_viewport or m.type == "MULTIRES"]
    if len(mirrors) > 1:
        fault = "is not its only Mirror. Turn on all the axes in one of them."
    elif mirror.show_viewport != mirror.show_render:
        fault = "is off in the viewport or in renders. Turn it on in both."
    elif others := [m.name for m in before if "rows" not in (getattr(m, "node_group", None) or {})]:
        fault = f'comes after "{others[0]}", so one half would copy the other\'s motion. Move it to the top.'
    elif any(map(all, zip(mirror.use_axis, mirror.use_bisect_axis))):
        fault = "cuts the mesh. Delete what lies across the plane, and turn off Bisect."
    elif mirror.mirror_object and (part.parent_type == "BONE" or part.animation_data or part.constraints):
        fault = "mirrors an object that moves by itself. Apply it."
    if fault:
        raise RigError(f'The modifier "{mirror.name}" of "{part.name}" {fault}')


def _check_vertex_count(count: int, face: Object) -> None:
    if count > MAX_VERTICES:
        raise RigError(
            f'"{face.name}" has {count:,} vertices, and the limit is {MAX_VERTICES:,}. '
            "Rig a lighter mesh and subdivide it with a modifier, or separate the head from the body."
        )


def _check_modifiers(part: Object) -> None:
    for modifier in part.modifiers:
        reason = _UNSUPPORTED.get(modifier.type)
        # Blender keeps a modifier that must be first in its place even while it is turned off.
        if reason and (modifier.show_viewport or modifier.show_render or reason.startswith(_MUST_BE_FIRST)):
            raise RigError(f'The modifier "{modifier.name}" of "{part.name}" {reason}')
    if part.parent and part.parent_type in ("ARMATURE", "LATTICE"):
        raise RigError(
            f'"{part.name}" is deformed by its parent, ahead of every modifier. '
            "Set its Parent Type to Object, and deform it with a modifier."
        )
    armatures = armature_modifiers(part)
    if len(armatures) > 1:
        raise RigError(f'"{part.name}" has several Armature modifiers. Join the armatures, or turn off all but one.')
    if armatures and armatures[0].use_bone_envelopes:
        raise RigError(
            f'"{part.name}" is skinned by bone envelopes. Parent it With Envelope Weights, '
            "and turn off Bone Envelopes on its Armature modifier."
        )
