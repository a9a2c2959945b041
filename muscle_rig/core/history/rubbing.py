"""Friction: skin goes along with the prop that presses it, until it is drawn so far that it slips.

A dent's resistance to being pushed in and to being drawn aside are in proportion. So Coulomb's limit on their forces
is a limit on the drag, in proportion to the dent's depth.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from scipy.spatial.distance import cdist

from ..anatomy.layers import outer_skin
from ..anatomy.rig import Rig
from ..arrays import Floats, Ints
from ..face.model import Part
from ..face.pose import Grips, Pose
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from ..physics.contact.props import Props

MEMORY = 3.0  # seconds. Skin that is held aside for longer has crept back
_CREEPING = 0.5  # the share of the memory after which it begins to
_SPACING = 3.5  # mm between markers
_DRAG_FOR_DEPTH = 2.5  # the dent's stiffness against a push, over that against a drag; 1.5 for a half-space
_PATCH = 20.0, 8.0  # mm between which two markers come to share a dent
_FIRM = 0.8  # mm of depth from which a touch grips fully


@dataclass(frozen=True)
class Dent:
    """Where one prop is in the plain keys' skin."""

    prop: Floats  # (V, 3): its vertices
    markers: Ints  # (G,)
    depths: Floats  # (G,)
    corners: Ints  # (G, 3): the prop's triangle that bears on each marker
    shares: Floats  # (G, 3)


@dataclass(frozen=True)
class Touch:
    """One frame's."""

    points: Floats  # (markers, 3)
    normals: Floats  # (markers, 3)
    dents: dict[int, Dent]  # by the prop's number


class Markers:
    """Points spread evenly over the visible skin."""

    def __init__(self, rig: Rig) -> None:
        skin, face = outer_skin(rig, _SPACING), rig.survey.face
        cubes = np.floor(skin.points / _SPACING) @ (1, 2**12, 2**24)
        _, chosen, cube = np.unique(cubes, return_index=True, return_inverse=True)
        vertices, corners = np.unique(
            face.triangles[np.isin(face.triangles, skin.blend.indices).all(1)], return_inverse=True
        )
        self._part, self._triangles = Part(face, vertices), corners.reshape(-1, 3)
        self._blend, self._rest, self._areas = (
            skin.blend[chosen][:, vertices],
            skin.points[chosen],
            np.bincount(cube, skin.areas),
        )

    def touch(self, pose: Pose) -> Touch | None:
        """None where no prop touches."""
        if not pose.props:
            return None
        skin = Surface(self._part.positions(pose), self._triangles)
        points, normals = self._blend @ skin.vertices, unit(self._blend @ skin.vertex_normals())
        dents = {number: dent for number, prop in enumerate(pose.props) if (dent := _dent(prop, points, normals))}
        return Touch(points.astype(np.float32), normals.astype(np.float32), dents) if dents else None

    def grips(self, touches: Sequence[Touch], seconds_apart: float, friction: float) -> Grips:
        """At the first of some frames in a row, which go back in time."""
        now = touches[0]
        rows = []
        for number, dent in now.dents.items():
            drags, deepest = _drags(_unbroken(touches, number), number, seconds_apart, friction)
            firmness = smoothstep(dent.depths / deepest, 0, 1) * smoothstep(friction * dent.depths, 0, _FIRM / 2)
            # The skin that is under the prop now is the skin that it has brought along.
            points = self._rest[dent.markers] - drags
            rows.append((points, now.normals[dent.markers], drags, firmness * self._areas[dent.markers]))
        return Grips(*(np.concatenate(column, dtype=float) for column in zip(*rows)))


def _dent(prop: Surface, points: Floats, normals: Floats) -> Dent | None:
    """A marker is in the prop if, going into the flesh, it would leave it."""
    near = np.flatnonzero(((points > prop.vertices.min(axis=0)) & (points < prop.vertices.max(axis=0))).all(axis=1))
    if not len(near):
        return None
    hits = TriangleTree(prop).cast(points[near], -normals[near], Props.depth, False)
    facing = Surface(prop.vertices, prop.triangles[hits.triangles]).area_vectors()
    inside = (hits.triangles >= 0) & (np.sum(facing * normals[near], axis=1) < 0) & (hits.distances > 0)
    if not inside.any():
        return None
    corners = prop.triangles[hits.triangles[inside]]
    return Dent(
        prop.vertices.astype(np.float32), near[inside], hits.distances[inside], corners, hits.barycentric[inside]
    )


def _unbroken(touches: Sequence[Touch], number: int) -> list[Touch]:
    """The frames since this prop came to touch, or changed its vertices, the earliest first."""
    count = len(touches[0].dents[number].prop)
    return [*takewhile(lambda touch: number in touch.dents and len(touch.dents[number].prop) == count, touches)][::-1]


def _drags(touches: list[Touch], number: int, seconds_apart: float, friction: float) -> tuple[Floats, Floats]:
    """Follows the points of the prop that bear on the skin now. Returns their drags, and their dents' depths."""
    now = touches[-1].dents[number]
    normals, drags, before = touches[-1].normals[now.markers], np.zeros((len(now.markers), 3)), None
    for frames_ago, touch in zip(reversed(range(len(touches))), touches):
        dent = touch.dents[number]
        on_prop = np.einsum("gc,gci->gi", now.shares, dent.prop[now.corners])
        pressed = touch.points[dent.markers] - dent.depths[:, None] * touch.normals[dent.markers]
        deepest = (dent.depths * smoothstep(cdist(on_prop, pressed), *_PATCH)).max(axis=1)
        apart = on_prop - touch.points[now.markers]
        if before is not None:
            drags += (apart - before) * smoothstep(np.array(frames_ago * seconds_apart / MEMORY), 1, _CREEPING)
            drags -= normals * np.sum(drags * normals, axis=1, keepdims=True)
            limits = friction * _DRAG_FOR_DEPTH * deepest
            drags *= (limits / np.linalg.norm(drags, axis=1).clip(1e-9)).clip(0, 1)[:, None]
        before = apart
    return drags, deepest
