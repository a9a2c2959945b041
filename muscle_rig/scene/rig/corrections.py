"""The artist's corrections to which objects make up the face, and to what they are."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Ints
from ...core.errors import RigError
from ...core.face.survey import Role
from ..blender.meshes import group_weights
from ..face.binding import Binding
from ..face.parts import find_parts
from .rigged import face_of, is_rigged, properties

AUTOMATIC, EXCLUDED = "AUTO", "EXCLUDED"
_FIND_IT = -1


def choose_parts(face: Object) -> list[Object]:
    """The parts found unaided, without those that belong to another rig, then as corrected."""
    found = [part for part in find_parts(face) if part == face or _is_free(part, face)]
    rules = _rules(face)
    excluded = {rule.object for rule in rules if rule.role == EXCLUDED and not rule.vertex_group}
    if face in excluded:
        raise RigError(f'"{face.name}" is the face itself and cannot be left out. Change its row under Parts.')
    added = [rule.object for rule in rules if rule.object not in excluded]
    for part in added:
        if part != face and not _is_free(part, face):
            raise RigError(f'"{part.name}" belongs to another rig. Remove that rig, or delete its row under Parts.')
    return [part for part in dict.fromkeys(found + added) if part not in excluded]


def chosen_roles(parts: list[Object], binding: Binding) -> Ints | None:
    """A role for each vertex that the artist gave one, else -1. Vertex groups overrule whole objects."""
    roles = np.full(binding.starts[-1], _FIND_IT)
    for rule in sorted(_rules(parts[0]), key=lambda rule: bool(rule.vertex_group)):
        if rule.object in parts:
            role = {AUTOMATIC: _FIND_IT, EXCLUDED: Role.OTHER, **Role.__members__}[rule.role]
            index = parts.index(rule.object)
            roles[binding.starts[index] : binding.starts[index + 1]][_selection(rule)] = role
    return roles if (roles != _FIND_IT).any() else None


def _rules(face: Object) -> list[Any]:
    rules = properties(face).parts if face.is_property_set("muscle_rig") else ()
    return [rule for rule in rules if rule.object and rule.object.users_collection]


def _selection(rule: Any) -> Any:
    if not rule.vertex_group:
        return slice(None)
    if rule.vertex_group not in rule.object.vertex_groups:
        raise RigError(f'"{rule.object.name}" has no vertex group "{rule.vertex_group}". Correct its row under Parts.')
    return group_weights(rule.object, [rule.vertex_group]).toarray().ravel() >= 0.5


def _is_free(part: Object, face: Object) -> bool:
    return not is_rigged(part) and face_of(part) in (part, face)
