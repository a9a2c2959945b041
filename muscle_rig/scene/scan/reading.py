"""Scan objects: reading them, and moving them onto the face."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Depsgraph, Object
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.fitting.scan.scan import Scan
from ...core.geometry.alignment import transformed
from ..blender.channels import Channel
from ..blender.meshes import gather, group_weights, is_display, triangles
from ..controls.actions import is_animated, keyframe
from ..face.placement import lineage
from ..face.skinning import world_matrix
from ..rig.rigged import Rigged
from .marks import marked_points

KINDS = ("MESH", "POINTCLOUD")
_MOST_POINTS = 10_000_000
_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


@dataclass(frozen=True)
class Take:
    frames: range
    objects: list[Object]  # the scan at each frame
    is_sequence: bool


def scans_in(collection: Collection) -> list[Object]:
    """In the order of their names, with "scan 9" before "scan 10"."""
    scans = [obj for obj in collection.all_objects if obj.type in KINDS and not is_display(obj)]
    if not scans:
        raise RigError(f'The collection "{collection.name}" holds no mesh or point cloud. Put the scans in it.')
    return sorted(scans, key=lambda obj: re.sub(r"\d+", lambda digits: digits[0].zfill(20), obj.name.casefold()))


def check_scan(obj: Object, rigged: Rigged) -> None:
    if obj.type not in KINDS or is_display(obj):
        raise RigError(f'"{obj.name}" is neither a mesh nor a point cloud of yours. Choose a scan.')
    if any(obj.data == part.data for part in rigged.parts):
        raise RigError(f'"{obj.name}" is the face itself, or shares a mesh with it. Choose a scan.')
    if obj.mode == "EDIT":
        raise RigError(f'"{obj.name}" is in Edit Mode, so its latest changes cannot be read. Go to Object Mode.')
    if not obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).is_evaluated:
        raise RigError(f'"{obj.name}" is disabled or not in the scene. Enable it in the Outliner; it may stay hidden.')


def read_scan(obj: Object, depsgraph: Depsgraph, with_marks: bool) -> Scan:
    """As Blender shows it, in the world."""
    evaluated = obj.evaluated_get(depsgraph)
    data, matrix = evaluated.data, world_matrix(evaluated)
    points = data.attributes["position"].data if "position" in data.attributes else ()
    if len(points) > _MOST_POINTS:
        raise RigError(f'"{obj.name}" has {len(points):,} points, and the limit is {_MOST_POINTS:,}. Decimate it.')
    return Scan(
        obj.name,
        transformed(matrix, gather(points, "vector", np.float32, 3)) if len(points) else np.empty((0, 3)),
        triangles(data, matrix) if obj.type == "MESH" else np.empty((0, 3), int),
        marked_points(obj, matrix) if with_marks else {},
    )


def read_mask(rigged: Rigged, group: str) -> Floats:
    """A vertex group on the surveyed face, (V,); 0 on the parts that lack it."""
    if group not in rigged.face.vertex_groups:
        raise RigError(f'"{rigged.face.name}" has no vertex group "{group}". Choose another Mask.')
    survey, mask = rigged.built.rig.survey, np.zeros(len(rigged.built.rig.survey.roles))
    for part, welded in zip(rigged.parts, np.split(survey.welded, rigged.built.binding.starts[1:-1])):
        if group in part.vertex_groups:
            np.maximum.at(mask, welded, group_weights(part, [group]).toarray().ravel())
    return mask


class Mover:
    """Puts a take's scans where the fit wants them, if their own transforms can do that."""

    def __init__(self, take: Take, rigged: Rigged, wanted: bool) -> None:
        self._take, self._rigged, scans = take, rigged, set(take.objects)
        self._homes = {obj: _transform(obj) for obj in scans if wanted and _is_free(obj, scans, rigged)}
        self.stuck = sorted(obj.name for obj in scans - set(self._homes)) if wanted else []
        self._frames: list[tuple[Floats, Floats]] = []

    def note(self, depsgraph: Depsgraph) -> None:
        """Remember where the next scan and the head are. Call it at each of the take's frames in turn."""
        scan = self._take.objects[len(self._frames)].evaluated_get(depsgraph)
        world = world_matrix(scan)
        to_parent = np.array(scan.matrix_basis) @ np.linalg.inv(world)
        self._frames.append((to_parent @ self._rigged.to_world(depsgraph), world))

    def show(self, placement: Floats, number: int = -1) -> None:
        """placement: from the world, as the scan lay in it, to the canonical frame. By default, of the latest scan."""
        (outer, inner), obj = self._frames[number], self._take.objects[number % len(self._frames)]
        if obj in self._homes:
            obj.matrix_basis = Matrix((outer @ placement @ inner).tolist())

    def put_back(self, number: int) -> None:
        for channel, value in self._homes.get(self._take.objects[number], {}).items():
            channel.set(value)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        try:
            yield
        finally:
            for number in range(len(self._take.objects)):
                self.put_back(number)
            bpy.context.view_layer.update()

    def keep(self, placements: Floats, label: str) -> None:
        """A scan is keyframed if it plays at several frames, or has keyframes that would take it away again."""
        frames, objects = self._take.frames, self._take.objects
        for obj, home in self._homes.items():
            numbers, rows = [number for number, own in enumerate(objects) if own == obj], []
            for number in numbers:
                self.show(placements[number], number)
                rows.append([channel.get() for channel in home])
            if len(numbers) > 1 or is_animated(obj):
                curves = {c: np.unwrap(v) if "euler" in c.path else v for c, v in zip(home, np.transpose(rows))}
                keyframe(curves, [frames[number] for number in numbers], label)


def _transform(obj: Object) -> dict[Channel, float]:
    paths = "location", _ROTATIONS.get(obj.rotation_mode, "rotation_euler"), "scale"
    return {Channel(obj, path, index): value for path in paths for index, value in enumerate(getattr(obj, path))}


def _is_free(obj: Any, scans: set[Object], rigged: Rigged) -> bool:
    """Whether its transform moves it, and moves nothing else that matters."""
    steered = any(c.enabled for c in obj.constraints) or any(channel.driver() for channel in _transform(obj))
    skinned = any(modifier.type == "ARMATURE" for modifier in obj.modifiers)
    related = obj in lineage(rigged.face) or not scans.isdisjoint(lineage(obj)[1:])
    return not (obj.library or steered or skinned or related)
