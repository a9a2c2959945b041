"""The skin against meshes of any shape that go their own way: props, other heads, and the tongue."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Ints
from ...face.model import Face, Part
from ...face.pose import Pose
from ...geometry.surface import Surface, unit
from ...geometry.triangle_tree import TriangleTree
from .gaps import WATCHED, Gaps, Measure
from .heads import Head
from .narrowing import Narrowing
from .probes import Sculpt
from .walls import Wall


class Props:
    margin, push, seal, excess = 0.2, 12_000.0, 0.0, 1.0
    depth = 40.0  # mm: how far into the flesh they are looked for

    def __init__(self, probes: Ints, head: Callable[[], Head] | None = None) -> None:
        """head: gives the face's own, if it is to meet others."""
        self.probes, self._head = probes, head

    def solids(self, pose: Pose, skin: Floats) -> list["_Prop | Wall"]:
        low, high = skin.min(axis=0) - self.depth, skin.max(axis=0) + self.depth
        near = [_within(surface, low, high) for surface in pose.props]
        props = [_Prop(surface, TriangleTree(surface), self.depth) for surface in near if len(surface.triangles)]
        if not (pose.neighbours and self._head):
            return [*props]
        own = self._head().posed(pose, np.eye(4))
        return [*props, *(Wall(own, other, self.margin) for other in pose.neighbours)]

    def narrowed(self, to: Narrowing) -> "Props":
        return to.copied(self)

    def posed(self, sculpt: Sculpt) -> Measure:
        start, outward = sculpt.points.take(self.probes, axis=0), unit(sculpt.normals.take(self.probes, axis=0))
        props = self.solids(sculpt.pose, start)

        def measure(points: Floats, nudge: Floats) -> Gaps:
            distances, normals = np.full(len(start), WATCHED), np.zeros_like(start)
            for prop in props:
                met, gaps, ways = prop.gaps(points.take(self.probes, axis=0) + nudge, outward)
                nearer = gaps < distances[met]
                distances[met[nearer]], normals[met[nearer]] = gaps[nearer], ways[nearer]
            return Gaps(distances, normals, (distances < WATCHED).astype(float))

        return measure


class Tongue(Props):
    """It is soft, but keeps the shape that its keys give it. So it pushes less, and more overlap is no fault."""

    push, excess, depth = 300.0, 3.0, 8.0

    def __init__(self, probes: Ints, face: Face, triangles: Ints) -> None:
        super().__init__(probes)
        vertices, corners = np.unique(triangles, return_inverse=True)
        self._part, self._triangles = Part(face, vertices), corners.reshape(-1, 3)
        # Only the skin's triangles are known to face outward.
        if np.linalg.det((self._part.neutral - self._part.neutral.mean(axis=0))[self._triangles]).sum() < 0:
            self._triangles = self._triangles[:, ::-1]
        self._tree = TriangleTree(Surface(self._part.neutral, self._triangles))

    def solids(self, pose: Pose, skin: Floats) -> list["_Prop | Wall"]:
        vertices = self._part.positions(pose)
        return [_Prop(Surface(vertices, self._triangles), self._tree.moved(vertices), self.depth)]


class _Prop:
    def __init__(self, surface: Surface, tree: TriangleTree, depth: float) -> None:
        self._surface, self._tree, self._depth = surface, tree, depth

    def gaps(self, points: Floats, outward: Floats) -> tuple[Ints, Floats, Floats]:
        """Which points are near or inside, their gaps, and their ways out. outward: the skin's normals."""
        # A point is inside if, going into the flesh, it would leave the prop. That serves open meshes too.
        exits = self._tree.cast(points, -outward, self._depth, False)
        inside = exits.triangles >= 0
        if inside.any():
            inside[inside] = np.sum(self._part(exits.triangles[inside]).area_vectors() * outward[inside], axis=1) < 0
        hits = self._tree.nearest(points, np.where(inside, exits.distances + 1e-3, WATCHED))
        if not len(met := np.flatnonzero(hits.triangles >= 0)):
            return met, np.zeros(0), np.zeros((0, 3))
        part = self._part(hits.triangles[met])
        offsets = points[met] - np.einsum("pc,pci->pi", hits.barycentric[met], part.vertices[part.triangles])
        normals = unit(part.area_vectors())
        # Before the nearest triangle, the ray must have come in through a hole.
        signs = np.where(inside[met] & (np.sum(offsets * normals, axis=1) <= 0), -1, 1)
        gaps, ways = signs * hits.distances[met], unit(signs[:, None] * offsets + 1e-6 * normals)
        # Past the middle of a prop, the nearest way out is on its far side. The skin must go back as it came.
        past = (gaps < 0) & (np.sum(ways * outward[met], axis=1) > 0)
        gaps[past], ways[past] = -exits.distances[met[past]], -outward[met[past]]
        return met, gaps, ways

    def _part(self, triangles: Ints) -> Surface:
        return Surface(self._surface.vertices, self._surface.triangles[triangles])


def _within(surface: Surface, low: Floats, high: Floats) -> Surface:
    corners = surface.vertices[surface.triangles.T]
    reaching = (corners.max(axis=0) > low) & (corners.min(axis=0) < high)
    return Surface(surface.vertices, surface.triangles[reaching.all(axis=1)])
