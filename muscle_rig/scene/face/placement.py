"""Where the parts of a face lie at rest, whatever the pose is now."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Ints
from .skinning import Skin, deformer, inverse, parent_bone, world_deformation, world_matrix


def skeleton(part: Object) -> Object | None:
    """The armature that moves the part, by skinning or as a parent."""
    return deformer(part) or parent_bone(part)[0]


def main_bone(skin: Skin, vertices: Ints | slice = slice(None)) -> str:
    """The bone with the most weight on these vertices."""
    return skin.bones[int(skin.weights[vertices].sum(axis=0).argmax())]


def rest_matrix(part: Object) -> Floats:
    """From the part's local space to the world, were the bone that it hangs from at rest."""
    return inverse(world_deformation(*parent_bone(part)), part) @ world_matrix(part)


def placement(part: Object, bone: str, face: Object, head_bone: str) -> Floats:
    """From the part's local space to the world, with the face at rest, (4, 4).

    bone, head_bone: the main bones of the part and of the face. A part that the face's armature does not move has no
    rest pose in common with it, and is taken to belong where it is now on the head.
    """
    if part == face or (skeleton(part) and skeleton(part) == skeleton(face)):
        return rest_matrix(part)
    return rest_matrix(face) @ inverse(_posed_matrix(face, head_bone), face) @ _posed_matrix(part, bone)


def carrier(index: int, parts: list[Object]) -> tuple[int, str]:
    """The part whose bones this part can share, and the one among them that it hangs from, if any.

    Sharing shows the survey that teeth and chin follow the same bone. A part that can move by itself shares nothing.
    """
    part = parts[index]
    armature, (parent, bone) = deformer(part), parent_bone(part)
    for other, host in enumerate(parts[:index]):
        if not deformer(host) or _moves_by_itself(part, host) or _moves_by_itself(host, part):
            continue
        if armature == deformer(host) and (parent, bone) == parent_bone(host):
            return other, ""
        if not armature and parent == deformer(host) and not parent_bone(host)[0]:
            return other, bone
    return index, ""


def lineage(obj: Object) -> list[Object]:
    """The object, its parent, and so on."""
    return [obj, *lineage(obj.parent)] if obj.parent else [obj]


def _moves_by_itself(part: Object, other: Object) -> bool:
    common = lineage(other)
    return any(_is_animated(obj) for obj in lineage(part) if obj not in common)


def _is_animated(obj: Object) -> bool:
    data = obj.animation_data
    on_vertices = obj.parent is not None and obj.parent_type.startswith("VERTEX")
    return bool(on_vertices or obj.constraints or (data and (data.action or data.drivers or data.nla_tracks)))


def _posed_matrix(part: Object, bone: str) -> Floats:
    return np.matmul(world_deformation(deformer(part), bone), world_matrix(part))
