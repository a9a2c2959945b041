"""What a character can bring to a face: its hands and arms, and what they wear or hold.

They are posed here from their bones and keys. A hand may be of the face's own mesh, which Blender could only evaluate
with the correction that depends on it.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.arrays import Floats, Ints
from ...core.face.deformers import dual_quaternion_skinning, linear_skinning
from ...core.geometry.alignment import transformed
from ...core.geometry.samples import sample_surface
from ...core.geometry.smoothing import limit_surface
from ...core.geometry.surface import Surface
from ...core.physics.contact.heads import RADIUS
from ..blender.meshes import basis, gather, is_display, mesh_of, part_triangles
from .binding import Built
from .masking import without_hidden_pieces
from .placement import rest_matrix, skeleton
from .shape_keys import key_values, shapes
from .skinning import Skin, armature_modifiers, deformer, inverse, is_flat, parent_bone, read_skin, world_matrix
from .subdivision import is_subdivided

_SCOUT_SPACING = 20.0  # mm
SCOUTED = 2 * _SCOUT_SPACING  # no point of a limb is further from a scout


class Limb:
    """All that one object has of them. It holds no Blender object."""

    def __init__(self, obj: Object, skin: Skin, triangles: Ints, to_canonical: Floats) -> None:
        vertices, corners = np.unique(triangles, return_inverse=True)
        self._rest, self._triangles = basis(obj)[vertices].astype(float), corners.reshape(-1, 3)
        used = np.unique(skin.weights[vertices].indices)
        self._bones, self._weights = [skin.bones[bone] for bone in used], skin.weights[vertices][:, used]
        # By which several are put in an order that no renaming or reloading changes.
        self.rank = len(vertices), *np.rint(transformed(to_canonical, self._rest).mean(axis=0) / _SCOUT_SPACING)
        self._keys: dict[str, tuple[Ints, Floats]] = {}
        for name, moved, displacements in shapes(obj):
            _, rows, own = np.intersect1d(vertices, moved, assume_unique=True, return_indices=True)
            self._keys |= {name: (rows, displacements[own])} if len(rows) else {}
        self._limit = limit_surface(Surface(self._rest, self._triangles))
        samples = sample_surface(Surface(transformed(to_canonical, self._rest), self._triangles), _SCOUT_SPACING / 2)
        scouts = samples.blend[np.unique(np.floor(samples.points / _SCOUT_SPACING), axis=0, return_index=True)[1]]
        self._scouts = scouts @ self._rest, scouts @ self._weights

    def scouts(self, obj: Object, from_world: Floats, depsgraph: Depsgraph) -> Floats:
        """A few of its points, and quickly. from_world: to the canonical frame of the face in question."""
        evaluated = obj.evaluated_get(depsgraph)
        if is_flat(world_matrix(evaluated)):
            return np.empty((0, 3))
        local = linear_skinning(*self._scouts, self._motions(evaluated))[0]
        return transformed(from_world @ world_matrix(evaluated), local)

    def surface(self, obj: Object, from_world: Floats, depsgraph: Depsgraph) -> Surface:
        evaluated, points, values = obj.evaluated_get(depsgraph), self._rest.copy(), key_values(obj, depsgraph)
        for name, (rows, displacements) in self._keys.items():
            points[rows] += values.get(name, 0.0) * displacements
        if not is_flat(world_matrix(evaluated)):
            keeps_volume = any(modifier.use_deform_preserve_volume for modifier in armature_modifiers(obj)[:1])
            skinning = dual_quaternion_skinning if keeps_volume else linear_skinning
            points = skinning(points, self._weights, self._motions(evaluated))[0]
        matrix = from_world @ world_matrix(evaluated)
        points = transformed(matrix, self._limit @ points if is_subdivided(obj) else points)
        return Surface(points, self._triangles[:, ::-1] if np.linalg.det(matrix) < 0 else self._triangles)

    def _motions(self, evaluated: Object) -> Floats:
        """Of its bones, in its own space; (B, 3, 4)."""
        if not (armature := deformer(evaluated)):
            return np.tile(np.eye(3, 4), (len(self._bones), 1, 1))
        bones: Any = armature.pose.bones, armature.data.bones  # type: ignore[union-attr]
        posed, rest = (_matrices(own, field, self._bones) for own, field in zip(bones, ("matrix", "matrix_local")))
        inward = inverse(world_matrix(armature), armature) @ world_matrix(evaluated)
        return (np.linalg.inv(inward) @ posed @ np.linalg.inv(rest) @ inward)[:, :3]


def body_meshes(face: Object) -> list[Object]:
    """The rendered meshes that the face's skeleton moves, the face among them."""
    if not (armature := skeleton(face)):
        return []
    users: Any = bpy.data.user_map(subset=[armature], value_types={"OBJECT"})[armature]
    meshes = (obj for obj in users if obj.type == "MESH" and not is_display(obj) and skeleton(obj) == armature)
    return sorted((obj for obj in meshes if obj == face or _is_rendered(obj)), key=lambda obj: obj.session_uid)


def read_limb(obj: Object, parts: Sequence[Object], built: Built) -> Limb | None:
    """What lies away from the head at rest, on bones that neither lead to the head nor hang from it."""
    face, binding = parts[0], built.binding
    bones: Any = skeleton(face).data.bones  # type: ignore[union-attr]
    head = bones.get(binding.head_bone or parent_bone(face)[1])
    if head is None or not len(mesh_of(obj).polygons) or is_flat(world_matrix(obj)):
        return None
    trunk = {"", *(bone.name for bone in (head, *head.parent_recursive, *head.children_recursive))}
    skin, hook = read_skin(obj), parent_bone(obj)[1]
    on_limb = skin.weights @ np.array([(bone or hook) not in trunk for bone in skin.bones], float) > 0.5
    to_canonical = built.rig.survey.to_canonical @ binding.to_face[0] @ inverse(rest_matrix(face), face)
    to_canonical = to_canonical @ rest_matrix(obj)
    on_limb &= np.linalg.norm(transformed(to_canonical, basis(obj)), axis=1) > RADIUS
    triangles = without_hidden_pieces(obj, part_triangles(obj, np.eye(4)))
    triangles = triangles[on_limb[triangles].all(axis=1)]
    return Limb(obj, skin, triangles, to_canonical) if len(triangles) else None


def _matrices(bones: Any, field: str, names: list[str]) -> Floats:
    """All at once, since a body has many. One that is no bone's name gets the identity."""
    numbers = {name: number for number, name in enumerate(bones.keys())}
    every = np.r_[gather(bones, field, np.float32, 16).reshape(-1, 4, 4).swapaxes(1, 2), np.eye(4)[None]]
    return every[[numbers.get(name, -1) for name in names]]


def _is_rendered(obj: Object) -> bool:
    return not obj.hide_render and any(not home.hide_render for home in obj.users_collection)
