"""What we refuse to read, and what we read with a reservation."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.errors import RigError
from ..blender.meshes import basis, mesh_of
from .shape_keys import check_key_count, key_blocks
from .skinning import armature_modifiers, deformer

MAX_VERTICES = 2_000_000

_APPLY = "apply it to a copy for each shape key and use Join as Shapes"
_MUST_BE_FIRST = "must be first in the stack, where the correction goes."
_REBUILDS = f"replaces the surface that the shape keys move. Remove it, or {_APPLY}."
_OVERRIDES = "overrides the shape keys. Remove it or turn it off."
_UNSUPPORTED = {
    "MULTIRES": f"{_MUST_BE_FIRST} Bake its detail to a map, and use Subdivision Surface in its place.",
    "SOFT_BODY": f"{_MUST_BE_FIRST} Remove it.",
    "MIRROR": f"makes one half copy the other, and muscles need both halves. Make the mesh whole: {_APPLY}.",
    **dict.fromkeys(("REMESH", "SKIN", "SCREW", "WIREFRAME", "OCEAN", "VOLUME_TO_MESH"), _REBUILDS),
    **dict.fromkeys(("MESH_CACHE", "MESH_SEQUENCE_CACHE"), _OVERRIDES),
}


def check_face(face: Object | None) -> Object:
    """Refuse an object that cannot be the skin of a face."""
    if face is None:
        raise RigError("There is no active object. Select the face.")
    if face.type != "MESH":
        raise RigError(f'"{face.name}" is not a mesh. Select the mesh that has the face\'s shape keys.')
    if not key_blocks(face):
        raise motionless(face, "has no shape keys")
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
    if not np.isfinite(basis(part)).all():
        raise RigError(f'"{part.name}" has coordinates that are not numbers. Delete or move those vertices.')


def motionless(face: Object, cause: str) -> RigError:
    if deformer(face):
        return RigError(
            f'"{face.name}" {cause}: it is moved by bones alone, and the muscles follow shape keys. Pose each '
            "expression and use Save as Shape Key on the Armature modifier, or transfer keys from another face."
        )
    return RigError(f'"{face.name}" {cause}. Sculpt its expressions as keys, or transfer them from another face.')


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
