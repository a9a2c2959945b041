"""The face's pose at the depsgraph's time. Reads key values and matrices, never a mesh."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Collection, Depsgraph, Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.geometry.surface import Surface
from .binding import Binding
from .props import read_prop_surfaces
from .shape_keys import key_values
from .skinning import deformation, deformer, inverse, is_flat, world_matrix

_SAME_VALUE = 1e-3
_ROUNDING = 8 * float(np.finfo(np.float32).eps)  # Blender's matrices are single precision
_SAME_PLACE = 2e-4  # of the face's size: about 0.05 mm


@dataclass(frozen=True)
class ScenePose:
    weights: Floats  # (K,)
    bones: Floats  # (B, 3, 4): relative to the head, in the raw frame
    to_world: Floats  # (4, 4): from the raw frame, with the head's motion
    parts: tuple[Object, ...] = ()


def read_pose(parts: Sequence[Object], binding: Binding, depsgraph: Depsgraph) -> ScenePose:
    """`to_world` carries `Face.positions(weights, bones)` to where Blender's keys and armature put the face."""
    evaluated = [part.evaluated_get(depsgraph) for part in parts]
    if not evaluated[0].is_evaluated:
        raise RigError(f'"{parts[0].name}" is disabled, so Blender does not animate it. Enable it in the Outliner.')
    bones, to_world = _Motions(evaluated, binding).read()
    return ScenePose(read_weights(parts, binding, depsgraph), _finite(bones, parts[0]), to_world, tuple(parts))


def is_collapsed(parts: Sequence[Object], binding: Binding, depsgraph: Depsgraph) -> bool:
    """Whether the head is scaled to nothing, which is how animators hide a character."""
    head = parts[binding.head_part].evaluated_get(depsgraph)
    armature = deformer(head)
    return any(
        map(is_flat, (world_matrix(head), world_matrix(armature or head), deformation(armature, binding.head_bone)))
    )


def read_props(collection: Collection | None, scene_pose: ScenePose, depsgraph: Depsgraph) -> tuple[Surface, ...]:
    """The meshes of a collection and its children as Blender shows them, in the raw frame, facing outward."""
    if collection is None:
        return ()
    objects = [obj for obj in collection.all_objects if obj not in scene_pose.parts]
    return read_prop_surfaces(objects, np.linalg.inv(scene_pose.to_world), depsgraph)


def read_weights(parts: Sequence[Object], binding: Binding, depsgraph: Depsgraph) -> Floats:
    """A key that has been deleted is at 0."""
    values = [defaultdict(float, key_values(part, depsgraph)) for part in parts]
    # Blender does not animate a disabled part, so its values may lag behind.
    live = [part.evaluated_get(depsgraph).is_evaluated for part in parts]
    first: dict[int, tuple[int, str]] = {}
    for key, part, name in binding.sources():
        lead, lead_name = first.setdefault(key, (part, name))
        must_agree = live[part] and live[lead] and part not in binding.hair_parts
        if must_agree and abs(values[part][name] - values[lead][lead_name]) > _SAME_VALUE:
            raise RigError(
                f'"{lead_name}" is {values[lead][lead_name]:.3g} on "{parts[lead].name}", but "{name}" is '
                f'{values[part][name]:.3g} on "{parts[part].name}". Animate them alike or drive one by the other; '
                "if they are meant to differ, rename one and Precompute again."
            )
    return _finite(np.array([values[part][name] for part, name in first.values()]), parts[0]) - binding.rest_weights()


def _finite(values: Floats, face: Object) -> Floats:
    if not np.isfinite(values).all():
        raise RigError(f'A shape key or bone of "{face.name}" has a value that is not a number. Check its driver.')
    return values


class _Motions:
    """The motions of the bones and parts. Whatever is within rounding of rest is exactly at rest."""

    def __init__(self, parts: list[Object], binding: Binding) -> None:
        self.parts, self.binding = parts, binding
        self.armatures = [deformer(part) if part.is_evaluated else None for part in parts]
        # One that is disabled, or scaled to nothing, is taken to ride on the head.
        self.is_present = [part.is_evaluated and not is_flat(world_matrix(part)) for part in parts]
        self.from_face = np.linalg.inv(binding.to_face)
        self.frames = {int(part): self._frames(part) for part in np.unique(binding.carriers)}

    def read(self) -> tuple[Floats, Floats]:
        binding = self.binding
        head = self._posed(binding.head_part, binding.head_bone)
        to_world = self.frames[binding.head_part][0] @ head
        from_world, from_head = (inverse(matrix, self.parts[binding.head_part]) for matrix in (to_world, head))
        rounding = self._rounding(to_world)
        self._check_moves_with_head(from_world, max(rounding, _SAME_PLACE))

        bones = np.tile(np.eye(4), (len(binding.bone_names), 1, 1))
        for index, (part, name) in enumerate(zip(binding.bone_parts, binding.bone_names, strict=True)):
            if part == binding.head_part:
                bones[index] = self._snapped(from_head @ self._posed(part, name), np.eye(4), self._rounding(head))
            elif self.is_present[part]:
                bones[index] = self._snapped(from_world @ self._in_world(part, name), np.eye(4), rounding)
        return bones[:, :3], to_world

    def _frames(self, part: int) -> tuple[Floats, Floats]:
        """From the space of the part's armature to the world, and from the raw frame to that space."""
        placed, armature = world_matrix(self.parts[part]) @ self.from_face[part], self.armatures[part]
        if armature is None:
            return placed, np.eye(4)
        outer, rest = world_matrix(armature), self.binding.to_armature[part]
        inner = inverse(outer, armature) @ placed
        unmoved = self._distance(np.linalg.solve(rest, inner), np.eye(4)) <= self._rounding(placed)
        return outer, rest if unmoved else inner

    def _posed(self, part: int, bone: str) -> Floats:
        return deformation(self.armatures[part], bone) @ self.frames[part][1]

    def _in_world(self, part: int, bone: str) -> Floats:
        return self.frames[part][0] @ self._posed(part, bone)

    def _check_moves_with_head(self, from_world: Floats, tolerance: float) -> None:
        for index, (host, bone) in enumerate(zip(self.binding.carriers, self.binding.carrier_bones, strict=True)):
            part = self.parts[index]
            if host == index or not self.is_present[index] or not self.is_present[host]:
                continue
            actual = world_matrix(part) @ self.from_face[index]
            moved = self._distance(from_world @ actual, from_world @ self._in_world(host, bone)) > tolerance
            if moved or (not bone and self.armatures[index] != self.armatures[host]):
                raise RigError(
                    f'"{part.name}" no longer moves with "{self.parts[host].name}" as it did at Build. '
                    "Put it back, or Build again."
                )

    def _rounding(self, matrix: Floats) -> float:
        """How exactly a matrix from the raw frame is known, as a share of the face's size."""
        size = self.binding.size * max(float(np.abs(matrix[:3, :3]).max()), 1e-30)
        reach = np.abs(matrix[:3, 3]).max() / size + np.abs(self.binding.to_face[:, :3, 3]).max() / self.binding.size
        return _ROUNDING * float(1 + reach)

    def _distance(self, first: Floats, second: Floats) -> float:
        """How far apart two motions put the face, as a share of its size."""
        return float(np.abs((first - second) / (1, 1, 1, self.binding.size)).max())

    def _snapped(self, motion: Floats, rest: Floats, tolerance: float) -> Floats:
        return rest if self._distance(motion, rest) <= tolerance else motion
