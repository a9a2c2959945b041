"""The skin against teeth, gums and eyeballs.

Each is taken as a convex solid that reaches back into the head without end. So a lip bridges the gaps between teeth, as
real lips do, and from however deep it starts, the way out is to the front.
"""

import numpy as np
from numba import njit, prange

from ...arrays import Floats, Ints
from ...face.model import Face, Part
from ...geometry.alignment import best_rotations, similarity, transformed
from ...geometry.distance_field import DistanceField, Toward, tabulate
from ...geometry.ramps import smoothstep
from ...geometry.surface import Surface, unit
from ...geometry.triangle_tree import TriangleTree
from .gaps import WATCHED, Gaps, Measure
from .narrowing import Narrowing
from .probes import Probes, Sculpt

_SPACING = 1.25  # mm
_NEAR = 22.0  # mm: skin further from a solid at rest never reaches it
_BURIED = 2.0  # mm: skin that lies deeper than this at rest belongs there
_STRAY = 1.5  # mm
_WEDGE = 0.6  # the sine of the angle by which the teeth's sides may lean toward a shut bite
_WEDGE_LENGTH = 5.0  # mm: it must end within its grid
_ROOT = 7.0  # mm
_OUTSIDE = 0.3, 0.8  # the cosines to the front between which a lid comes to touch the eye
_BITE = 12.0, 3.0  # mm between the rows of teeth: from where a lip fits between them, to where it cannot


class Solid:
    margin, push, seal, excess = 0.12, 4000.0, 0.0, 1.0

    def __init__(self, probes: Probes, chosen: Ints, face: Face, vertices: Ints, directions: Floats) -> None:
        """chosen: the probes that may touch it. directions: (D, 3), the normals that its sides may have."""
        self._points = face.neutral[vertices]
        self._marks = Part(face, vertices[:: len(vertices) // 64 + 1])
        self._field = _convex_field(self._points, directions)
        self._last: list[Floats] = []  # the marks and their motion; narrowed copies share it
        rest = probes.rest.points[chosen]
        near = np.linalg.norm(rest - rest.clip(self._points.min(axis=0), self._points.max(axis=0)), axis=1) < _NEAR
        heights = _convex_distances(np.ascontiguousarray(rest), directions, (directions @ self._points.T).max(axis=1))
        self.probes = chosen[near & (heights > -_BURIED) & (heights < _NEAR)]

    def motion(self, sculpt: Sculpt) -> Floats:
        """The rigid motion from rest, (3, 4). The last is kept, since most keys leave a solid where it is."""
        posed = self._marks.positions(sculpt.pose)
        if not (self._last and np.array_equal(posed, self._last[0])):
            self._last[:] = posed, self._fitted(posed)
        return self._last[1]

    def _fitted(self, posed: Floats) -> Floats:
        """Gums may stretch toward the other jaw, so strays count for little."""
        rest, trust = self._marks.neutral, np.ones(len(posed))
        for _ in range(3):
            source, target = (trust @ points / trust.sum() for points in (rest, posed))
            motion = similarity(best_rotations((posed - target).T * trust @ (rest - source)), source, target)
            trust = 1 / (1 + np.sum((transformed(motion, rest) - posed) ** 2, axis=1) / _STRAY**2)
        return motion[:3]


class Eyeball(Solid):
    """It touches only what faces the front of a lid, which is thinner than a cell. The rest is never seen."""

    def __init__(self, probes: Probes, chosen: Ints, face: Face, vertices: Ints) -> None:
        super().__init__(probes, chosen, face, vertices, forward_directions(24))

    def narrowed(self, to: Narrowing) -> "Eyeball":
        return to.copied(self)

    def posed(self, sculpt: Sculpt) -> Measure:
        weights = smoothstep(-sculpt.normals[self.probes, 1], *_OUTSIDE)
        return field_measure(self._field, self.motion(sculpt), self.probes, weights)


class Teeth(Solid):
    """One row with its gums. While the bite is shut, a wedge beyond its edge keeps the lips out of the bite."""

    opposite: "Teeth | None" = None

    def __init__(self, probes: Probes, chosen: Ints, face: Face, vertices: Ints, toward_bite: float) -> None:
        """toward_bite: -1 for the upper teeth, 1 for the lower."""
        # Lining by the ends of the roots belongs to the gums. It could leave over them or before them, and would snap.
        own = toward_bite * face.neutral[vertices, 2]
        by_roots = toward_bite * probes.rest.points[chosen, 2] < own.min() + min(_ROOT, np.ptp(own) / 3)
        chosen, directions = chosen[~(probes.is_lining[chosen] & by_roots)], forward_directions()
        super().__init__(probes, chosen, face, vertices, directions)
        wedged = _convex_field(self._points, directions[toward_bite * directions[:, 2] < _WEDGE])
        self._wedged = np.maximum(wedged.values, self._field.values - _WEDGE_LENGTH)
        self._surface = TriangleTree(Surface(face.neutral, face.triangles[np.isin(face.triangles, vertices).all(1)]))
        heights = self._field.evaluate(probes.rest.points[self.probes])[0]
        self._sunk = np.flatnonzero(heights < 0)
        self._nestled = np.minimum(-heights[self._sunk], self._hollows(probes.rest.points, np.eye(3, 4)))
        self._toward_bite = toward_bite
        self._edge = np.r_[self._points[(self._points @ (0, -1, toward_bite)).argmax()], 1]

    def narrowed(self, to: Narrowing) -> "Teeth":
        own = to.copied(self)
        _, own._sunk, kept = np.intersect1d(to.rows(self), self._sunk, return_indices=True)
        own._nestled = self._nestled[kept]
        return own

    def posed(self, sculpt: Sculpt) -> Measure:
        motion, shut = self.motion(sculpt), 0.0
        if self.opposite:
            bite = self._toward_bite * (self.opposite.motion(sculpt) @ self.opposite._edge - motion @ self._edge)[2]
            shut = float(smoothstep(bite, *_BITE))
        # Skin that lies in a hollow at rest may stay that deep in the hull, but not once it has slid onto a tooth.
        nearer = np.zeros(len(self.probes))
        nearer[self._sunk] = (self._nestled - self._hollows(sculpt.points, motion)).clip(0)
        return field_measure(self._field, motion, self.probes, np.ones(len(self.probes)), nearer, (self._wedged, shut))

    def _hollows(self, points: Floats, motion: Floats) -> Floats:
        """How far the teeth are from their hull, by each probe that is inside it at rest."""
        unmoved = (points[self.probes[self._sunk]] - motion[:, 3]) @ motion[:, :3]
        heights, outward = self._field.evaluate(unmoved)
        return self._surface.nearest(unmoved - heights[:, None] * outward, np.full(len(heights), _BURIED)).distances


def field_measure(
    field: DistanceField,
    motion: Floats,
    probes: Ints,
    weights: Floats,
    nearer: Floats | float = 0,
    toward: Toward | None = None,
) -> Measure:
    """Gaps to a rigid body that has moved by `motion`, (3, 4), each less `nearer`."""
    reach = WATCHED + float(np.max(nearer, initial=0))

    def measure(points: Floats, nudge: Floats) -> Gaps:
        nudged = motion.copy()
        nudged[:, 3] -= nudge
        distances, normals = field.evaluate(points.take(probes, axis=0), nudged, reach, toward)
        return Gaps(distances - nearer, normals, weights)

    return measure


def forward_directions(rings: int = 40) -> Floats:
    """Even over the half of the sphere that faces the front, and their own mirror image."""
    directions = []
    for elevation in np.linspace(-np.pi / 2, np.pi / 2, rings + 1):
        around = np.linspace(0, np.pi, int(2 * rings * np.cos(elevation)) + 2)
        directions.append(np.c_[np.cos(around), -np.sin(around), np.full(len(around), np.tan(elevation))])
    return unit(np.vstack(directions))


def _convex_field(points: Floats, directions: Floats) -> DistanceField:
    supports = (directions @ points.T).max(axis=1)
    return tabulate(lambda grid: _convex_distances(grid.copy(), directions, supports), points, 7, _SPACING)


@njit(cache=True, fastmath=True, parallel=True)
def _convex_distances(points: Floats, directions: Floats, supports: Floats) -> Floats:
    """How far each point is beyond the furthest of the planes n . x = support."""
    x, y, z = points.T.astype(np.float32).copy()
    planes = np.column_stack((directions, supports)).astype(np.float32)
    distances = np.full(len(points), -1e9, np.float32)
    for block in prange(len(points) // 512 + 1):
        own = slice(512 * block, 512 * block + 512)
        own_x, own_y, own_z, best = x[own].copy(), y[own].copy(), z[own].copy(), distances[own].copy()
        better = best.copy()  # a maximum taken in place becomes a masked store, which is slow
        for plane in range(len(supports)):
            a, b, c, support = planes[plane, 0], planes[plane, 1], planes[plane, 2], planes[plane, 3]
            for p in range(len(best)):
                better[p] = max(best[p], a * own_x[p] + b * own_y[p] + c * own_z[p] - support)
            best, better = better, best
        distances[own] = best
    return distances
