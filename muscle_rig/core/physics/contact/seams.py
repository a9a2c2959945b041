"""Lip against lip, and lid against lid.

Gaps are measured along one direction, which the pose gives. So however deep the keys bury one lip in the other, the
upper comes out above the lower, and two round lips cannot slip past each other to one side or the other.
"""

import numpy as np
from numba import njit
from scipy.sparse.csgraph import dijkstra

from ...arrays import Bools, Floats, Ints, Sparse
from ...face.feature_points import FeaturePoints
from ...geometry.parallel_rays import scan
from ...geometry.ramps import smoothstep
from ...geometry.surface import Surface, normal_sums, unit
from ...geometry.winding import edge_lengths
from .gaps import Gaps, Measure, across
from .narrowing import Narrowing
from .probes import Probes, Sculpt

_DEEPEST = 25.0  # mm of overlap
_FURTHEST = 4.0  # mm of gap
_FACING = 0.4  # the cosine by which a contact has faded in
_CORNER = 1.0, 6.0  # mm from the other edge, along the skin. Nearer, both lie in one cell, which cannot part them


class Seam:
    margin, push, seal, excess = 0.06, 5000.0, 260.0, 1.0

    def __init__(self, probes: Probes, sides: tuple[Bools, Bools], fade: Floats, jaw_share: float) -> None:
        """sides: the vertices of the upper and the lower edge. fade: each vertex's weight."""
        around = probes.triangles[np.logical_or(*sides)[probes.triangles].any(axis=1)]
        self._vertices, corners = np.unique(around, return_inverse=True)
        self._around, self._jaw_share, self._fade = corners.reshape(-1, 3), jaw_share, fade[self._vertices]
        self._triangles = [self._around[side[around].all(axis=1)] for side in sides]
        upper, lower = (np.flatnonzero(probes.blend @ side.astype(float) > 0.99) for side in sides)
        self.probes = np.r_[upper, lower]
        self._blend = probes.blend[self.probes][:, self._vertices]
        self._signs = np.repeat([1.0, -1.0], [len(upper), len(lower)])

    def narrowed(self, to: Narrowing) -> "Seam":
        own, rows, is_kept = to.copied(self), to.rows(self), to.is_placed[self._vertices]
        within = Narrowing(is_kept, is_kept, np.flatnonzero(is_kept))
        own._vertices, own._fade = to.numbers[self._vertices[is_kept]], self._fade[is_kept]
        own._around, *own._triangles = map(within.triangles, (self._around, *self._triangles))
        own._blend, own._signs = self._blend[rows][:, within.kept], self._signs[rows]
        return own

    def posed(self, sculpt: Sculpt) -> Measure:
        up = unit((1 - self._jaw_share) * np.array([0, 0, 1.0]) + self._jaw_share * sculpt.jaw[:, 2])
        normals, axes, (upper, lower) = np.outer(self._signs, up), np.column_stack([*across(up), up]), self._triangles

        def measure(points: Floats, nudge: Floats) -> Gaps:
            vertices = points.take(self._vertices, axis=0) @ axes
            facing = _facing(normal_sums(vertices, self._around), self._fade)
            own = points.take(self.probes, axis=0) @ axes, nudge @ axes, self._signs, self._blend @ facing
            distances, weights, partners, shares = _across(vertices, facing, upper, lower, *own)
            return Gaps(distances, normals, weights, (self._vertices.take(partners), shares))

        return measure


@njit(cache=True, fastmath=True)
def _facing(normals: Floats, fade: Floats) -> Floats:
    """How far each vertex counts as facing up, or with a minus down."""
    facing = np.empty(len(fade))
    for vertex in range(len(fade)):
        x, y, z = normals[vertex, 0], normals[vertex, 1], normals[vertex, 2]
        t = min(max(z / (_FACING * np.sqrt(x * x + y * y + z * z) + 1e-30), -1), 1)
        facing[vertex] = fade[vertex] * t * abs(t) * (3 - 2 * abs(t))
    return facing


@njit(cache=True)
def _across(
    vertices: Floats,
    facing: Floats,
    upper: Ints,
    lower: Ints,
    probes: Floats,
    nudge: Floats,
    signs: Floats,
    own_facing: Floats,
) -> tuple[Floats, Floats, Ints, Floats]:
    """The distances, weights, partners and shares of Gaps. The third axis is up."""
    distances, weights = np.full(len(signs), _FURTHEST), np.zeros(len(signs))
    partners, shares = np.zeros((len(signs), 3), np.int64), np.zeros((len(signs), 3))
    turned, origins, rows = np.empty_like(vertices), np.empty_like(probes), np.empty(len(signs), np.int64)
    for sign, triangles in (-1.0, upper), (1.0, lower):
        turn, count = (1.0, -sign, -sign), 0  # so that the rays go up
        for vertex in range(len(vertices)):
            for axis in range(3):
                turned[vertex, axis] = turn[axis] * vertices[vertex, axis]
        for probe in range(len(signs)):
            if signs[probe] == sign and sign * own_facing[probe] < 0:
                for axis in range(3):
                    origins[count, axis] = turn[axis] * (probes[probe, axis] + nudge[axis]) - _DEEPEST * (axis == 2)
                rows[count] = probe
                count += 1
        hits, barycentric, heights = scan(turned, triangles, origins[:count], True)
        for ray in range(count):
            gap = heights[ray] - origins[ray, 2] - _DEEPEST
            if gap < _FURTHEST:
                probe, met = rows[ray], 0.0
                for corner in range(3):
                    partner, share = triangles[hits[ray], corner], barycentric[ray, corner]
                    partners[probe, corner], shares[probe, corner] = partner, share
                    met += sign * facing[partner] * share
                distances[probe], weights[probe] = gap, abs(own_facing[probe]) * max(met, 0)
    return distances, weights, partners, shares


def find_seam(
    probes: Probes, features: FeaturePoints, names: tuple[str, str, str, str], reach: float, jaw_share: float
) -> Seam | None:
    """names: the upper middle, the lower middle and the corners. reach: mm along the skin from the line they close on.

    None where the face has no opening there.
    """
    skin = Surface(probes.rest.points[: probes.vertex_count], probes.triangles)
    graph, normals = edge_lengths(skin), probes.rest.normals[: probes.vertex_count]
    # Closed lips touch, so the normal tells whose vertex it is.
    upper, lower, *corners = (
        (np.linalg.norm(skin.vertices - features[name], axis=1) + lean * normals[:, 2]).argmin()
        for name, lean in zip(names, (2, -2, 0, 0))
    )
    to_upper, to_lower = (
        dijkstra(graph, False, _paths(graph, middle, corners), min_only=True).clip(max=1e3) for middle in (upper, lower)
    )
    sides = (to_upper < np.minimum(to_lower, reach)), (to_lower < np.minimum(to_upper, reach))
    width = np.linalg.norm(features[names[2]] - features[names[3]])
    if to_upper[lower] < width / 4 or not all(side[probes.triangles].all(axis=1).any() for side in sides):
        return None
    fade = smoothstep(np.abs(to_upper - to_lower), *_CORNER) * smoothstep(
        np.minimum(to_upper, to_lower), reach, 0.7 * reach
    )
    return Seam(probes, sides, fade, jaw_share)


def _paths(graph: Sparse, start: int, ends: list[int]) -> list[int]:
    """The vertices on the shortest ways from one vertex to some others."""
    previous, found = dijkstra(graph, False, start, return_predecessors=True)[1], [start]
    for vertex in ends:
        while previous[vertex] >= 0:
            found.append(vertex)
            vertex = previous[vertex]
    return found
