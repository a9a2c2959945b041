"""The skin against meshes of any shape that go their own way: props, and the tongue."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from ..pose import Pose
from .gaps import Gaps, Measure
from .probes import Sculpt

_FURTHEST = 2.0  # mm of gap


class Props:
    margin, seal, excess = 0.25, 0.0, 1.0

    def __init__(
        self, probes: Ints, surfaces: Callable[[Pose], Sequence[Surface]], push: float, deepest: float
    ) -> None:
        """deepest: how far into the flesh they are looked for, mm."""
        self.probes, self._surfaces, self.push, self._deepest = probes, surfaces, push, deepest

    def posed(self, sculpt: Sculpt) -> Measure:
        start = sculpt.points[self.probes]
        props = [
            _Prop(surface, start, sculpt.normals[self.probes], self._deepest) for surface in self._surfaces(sculpt.pose)
        ]

        def measure(points: Floats) -> Gaps:
            distances, normals = np.full(len(start), _FURTHEST), np.zeros_like(start)
            for prop in props:
                prop.lower(points[self.probes], distances, normals)
            return Gaps(distances, normals, (distances < _FURTHEST).astype(float))

        return measure


class _Prop:
    def __init__(self, surface: Surface, start: Floats, outward: Floats, deepest: float) -> None:
        """start, outward: the probes and their normals in the sculpt."""
        corners, self._outward, self._deepest = surface.vertices[surface.triangles], outward, deepest
        near = (corners.max(axis=1) > start.min(axis=0) - deepest) & (corners.min(axis=1) < start.max(axis=0) + deepest)
        surface = Surface(surface.vertices, surface.triangles[near.all(axis=1)])
        self._corners, self._normals = corners[near.all(axis=1)], unit(surface.area_vectors())
        self._tree = TriangleTree(surface) if len(self._corners) else None

    def lower(self, points: Floats, distances: Floats, normals: Floats) -> None:
        """Replace the gaps to other props wherever this one is nearer."""
        if self._tree is None:
            return
        # A probe is inside if, going into the flesh, it would leave the prop. That serves open meshes too.
        exits = self._tree.cast(points, -self._outward, self._deepest, False)
        inside = (exits.triangles >= 0) & (np.sum(self._normals[exits.triangles] * self._outward, axis=1) < 0)
        hits = self._tree.nearest(points, np.where(inside, exits.distances + 1e-3, _FURTHEST))
        met = np.flatnonzero(hits.triangles >= 0)
        offsets = points[met] - np.einsum("pc,pci->pi", hits.barycentric[met], self._corners[hits.triangles[met]])
        own_normals = self._normals[hits.triangles[met]]
        inside[met] &= np.sum(offsets * own_normals, axis=1) <= 0  # else the ray came in through a hole
        signs = np.where(inside[met], -1, 1)
        gaps, ways = signs * hits.distances[met], unit(signs[:, None] * offsets + 1e-6 * own_normals)
        # Past the middle of a prop, the nearest way out is on its far side. The skin must go back as it came.
        past = inside[met] & (np.sum(ways * self._outward[met], axis=1) > 0) & (gaps < -0.5)
        gaps[past], ways[past] = -exits.distances[met][past], -self._outward[met][past]
        nearer = gaps < distances[met]
        distances[met[nearer]], normals[met[nearer]] = gaps[nearer], ways[nearer]
