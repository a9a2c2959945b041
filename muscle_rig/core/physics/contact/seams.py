"""Lip against lip, and lid against lid.

Gaps are measured along one direction, which the pose gives. So however deep the keys bury one lip in the other, the
upper comes out above the lower, and two round lips cannot slip past each other to one side or the other.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ...arrays import Bools, Floats, Sparse
from ...face.feature_points import FeaturePoints
from ...geometry.ramps import smoothstep
from ...geometry.surface import Surface, unit
from ...geometry.triangle_tree import TriangleTree
from ...geometry.winding import edge_lengths
from .gaps import Gaps, Measure
from .probes import Probes, Sculpt

_DEEPEST = 25.0  # mm of overlap
_FURTHEST = 4.0  # mm of gap
_FACING = 0.0, 0.4  # the cosines between which a contact fades in
_CORNER = 1.0, 6.0  # mm from the other edge, along the skin. Nearer, both lie in one cell, which cannot part them


class Seam:
    margin, push, seal, excess = 0.06, 5000.0, 260.0, 1.0

    def __init__(self, probes: Probes, sides: tuple[Bools, Bools], fade: Floats, jaw_share: float) -> None:
        """sides: the vertices of the upper and the lower edge. fade: each vertex's weight."""
        around = probes.triangles[np.logical_or(*sides)[probes.triangles].any(axis=1)]
        self._vertices, corners = np.unique(around, return_inverse=True)
        self._around, self._jaw_share, self._fade = corners.reshape(-1, 3), jaw_share, fade[self._vertices]
        self._triangles = [self._around[side[around].all(axis=1)] for side in sides]
        self._trees = [TriangleTree(Surface(probes.rest.points[self._vertices], own)) for own in self._triangles]
        upper, lower = (np.flatnonzero(probes.blend @ side.astype(float) > 0.99) for side in sides)
        self.probes = np.r_[upper, lower]
        self._blend = probes.blend[self.probes][:, self._vertices]
        self._signs = np.repeat([1.0, -1.0], [len(upper), len(lower)])

    def posed(self, sculpt: Sculpt) -> Measure:
        up = unit((1 - self._jaw_share) * np.array([0, 0, 1.0]) + self._jaw_share * sculpt.jaw[:, 2])
        normals, count = self._signs[:, None] * up, len(self.probes)

        def measure(points: Floats, nudge: Floats) -> Gaps:
            vertices = points.take(self._vertices, axis=0)
            rising = Surface(vertices, self._around).vertex_normals() @ up
            facing = self._fade * smoothstep(np.abs(rising), *_FACING) * np.sign(rising)
            weights = (-self._signs * (self._blend @ facing)).clip(0)
            distances, partners, shares = np.full(count, _FURTHEST), np.zeros((count, 3), int), np.zeros((count, 3))
            for sign, tree, triangles in zip((-1, 1), self._trees, self._triangles):
                rows = np.flatnonzero(weights * (self._signs == sign))
                tree.move(vertices)
                origins = points.take(self.probes[rows], axis=0) + (nudge + sign * _DEEPEST * up)
                hits = tree.cast(origins, -normals.take(rows, axis=0), _DEEPEST + _FURTHEST, True)
                distances[rows], shares[rows] = hits.distances - _DEEPEST, hits.barycentric
                partners[rows] = triangles.take(hits.triangles, axis=0)
            weights *= (self._signs * np.einsum("pc,pc->p", facing[partners], shares)).clip(0)
            return Gaps(distances, normals, weights, (self._vertices[partners], shares))

        return measure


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
