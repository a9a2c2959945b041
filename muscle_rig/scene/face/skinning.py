"""Armatures as Blender evaluates them: who is moved by which bone, and how far."""

from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Armature, ArmatureModifier, Object
from scipy.sparse import csr_array, hstack

from ...core.arrays import Floats, Sparse
from ...core.errors import RigError
from ..blender.meshes import group_weights, has_weights, vertex_count

_LEAST_TOTAL = 1e-4  # Blender leaves a vertex alone if its weights add up to less


class Skin(NamedTuple):
    bones: tuple[str, ...]  # "" is the object itself
    weights: Sparse  # (V, len(bones)); rows add up to 1


def armature_modifiers(part: Object) -> list[ArmatureModifier]:
    """Those that can move the part, without any that only blend in another way of skinning by the same bones."""
    groups = part.vertex_groups
    found = [
        modifier
        for modifier in part.modifiers
        if isinstance(modifier, ArmatureModifier) and modifier.show_viewport and modifier.object
        if modifier.use_bone_envelopes
        or (modifier.use_vertex_groups and any(_deforms(modifier.object, group.name) for group in groups))
    ]
    return found[:1] + [second for first, second in pairwise(found) if not _blends_with(second, first)]


def deformer(part: Object) -> Object | None:
    """The armature that skins the part."""
    return next((modifier.object for modifier in armature_modifiers(part)), None)


def parent_bone(part: Object) -> tuple[Object | None, str]:
    """The armature and bone that the part hangs from, directly or through other objects."""
    while parent := part.parent:
        if part.parent_type == "BONE" and parent.pose and part.parent_bone in parent.pose.bones:
            return parent, part.parent_bone
        part = parent
    return None, ""


def read_skin(part: Object) -> Skin:
    """The weights that Blender skins by: of deforming bones only, normalised, then masked."""
    modifiers = armature_modifiers(part)
    if not modifiers or not has_weights(part):
        return Skin(("",), csr_array(np.ones((vertex_count(part), 1))))
    modifier = modifiers[0]
    bones = sorted(group.name for group in part.vertex_groups if _deforms(cast(Object, modifier.object), group.name))
    mask = [modifier.vertex_group] if modifier.vertex_group in part.vertex_groups else []
    groups = group_weights(part, bones + mask)
    weights = groups[:, : len(bones)]
    totals = weights.sum(axis=1)
    share = (totals > _LEAST_TOTAL).astype(float)
    if mask:
        masked = groups[:, [-1]].toarray().ravel()
        share *= 1 - masked if modifier.invert_vertex_group else masked
    scaled = weights.multiply((share / totals.clip(_LEAST_TOTAL))[:, None])
    weights = csr_array(hstack([scaled, csr_array(1 - share[:, None])]))
    weights.eliminate_zeros()
    used = np.unique(weights.indices)
    return Skin(tuple([*bones, ""][column] for column in used), weights[:, used])


def deformation(armature: Object | None, bone: str) -> Floats:
    """A bone's motion from rest in its armature's space, (4, 4). No armature or no bone is no motion."""
    if not armature or not armature.pose or not bone:
        return np.eye(4)
    posed = armature.pose.bones.get(bone)
    if not posed:
        raise RigError(f'"{armature.name}" no longer has the bone "{bone}". Restore it, or Build again.')
    return np.array(posed.matrix, float) @ np.linalg.inv(np.array(posed.bone.matrix_local, float))


def world_deformation(armature: Object | None, bone: str) -> Floats:
    """The same motion in the world."""
    if not armature:
        return np.eye(4)
    placement = world_matrix(armature)
    return placement @ deformation(armature, bone) @ inverse(placement, armature)


def world_matrix(obj: Object) -> Floats:
    return np.array(obj.matrix_world, float)


def is_flat(matrix: Floats) -> bool:
    if not np.isfinite(matrix).all():
        return False
    longest, _, shortest = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return bool(not shortest or longest > 1e7 * shortest)


def inverse(matrix: Floats, owner: Object) -> Floats:
    if not np.isfinite(matrix).all() or is_flat(matrix):
        raise RigError(
            f'"{owner.name}" is scaled to nothing, or its transform is not a number. '
            "Correct the transform of the object, its parents and its bones."
        )
    return np.linalg.inv(matrix)


def _blends_with(second: ArmatureModifier, first: ArmatureModifier) -> bool:
    """The usual way to preserve volume only in places, as on MakeHuman's characters."""
    same_bones = second.object == first.object and not second.use_bone_envelopes
    return second.use_multi_modifier and same_bones and not first.vertex_group


def _deforms(armature: Object, name: str) -> bool:
    bone = cast(Armature, armature.data).bones.get(name)
    return bone is not None and bone.use_deform
