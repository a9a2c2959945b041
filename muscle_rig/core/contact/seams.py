"""Lip against lip, and lid against lid.

Gaps are measured along one direction, which the pose gives. So however deep the keys bury one lip in the other, the
upper comes out above the lower, and two round lips cannot slip past each other to one side or the other.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import Bools, Floats, Ints, Sparse
from ..face.feature_points import FeaturePoints
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from ..geometry.winding import edge_lengths
from .gaps import Gaps, Measure
from .probes import Probes, Sculpt

_DEEPEST = 25.0  # mm of overlap
_FURTHEST = 4.0  # mm of gap
_FACING = 0.0, 0.4  # the cosines between which a contact fades in
_CORNER = 1.0, 6.0  # mm from the other edge, along the skin. Nearer, both lie in one cell, which cannot part them


class Seam:
    margin, push, seal, excess = 0.1, 3500.0, 60.0, 1.0

    def __init__(self, probes: Probes, sides: tuple[Bools, Bools], fade: Floats, jaw_share: float) -> None:
        """sides: the vertices of the upper and the lower edge. fade: each vertex's weight."""
        self._vertex_count, self._jaw_share, self._fade = probes.vertex_count, jaw_share, fade
        self._around = probes.triangles[np.logical_or(*sides)[probes.triangles].any(axis=1)]
        self._triangles = [probes.triangles[side[probes.triangles].all(axis=1)] for side in sides]
        self._trees = [TriangleTree(Surface(probes.rest.points, triangles)) for triangles in self._triangles]
        self._sides = [np.flatnonzero(probes.blend @ side.astype(float) > 0.99) for side in sides]
        self._blends = [probes.blend[side] for side in self._sides]
        self.probes = np.concatenate(self._sides)

    def posed(self, sculpt: Sculpt) -> Measure:
        up = unit((1 - self._jaw_share) * np.array([0, 0, 1.0]) + self._jaw_share * sculpt.jaw[:, 2])
        normals = np.repeat([up, -up], [len(side) for side in self._sides], axis=0)

        def measure(points: Floats) -> Gaps:
            rising = Surface(points[: self._vertex_count], self._around).vertex_normals() @ up
            facing = self._fade * smoothstep(np.abs(rising), *_FACING)
            downward, upward = facing * (rising < 0), facing * (rising > 0)
            columns = self._across(0, points, up, downward, upward), self._across(1, points, -up, upward, downward)
            distances, weights, partners, shares = (np.concatenate(column) for column in zip(*columns))
            return Gaps(distances, normals, weights, (partners, shares))

        return measure

    def _across(
        self, side: int, points: Floats, away: Floats, own_weights: Floats, other_weights: Floats
    ) -> tuple[Floats, Floats, Ints, Floats]:
        own, tree = self._sides[side], self._trees[1 - side]
        tree.move(points)
        hits = tree.cast(points[own] + _DEEPEST * away, np.tile(-away, (len(own), 1)), _DEEPEST + _FURTHEST, True)
        partners = self._triangles[1 - side][hits.triangles]
        weights = (self._blends[side] @ own_weights) * np.einsum("pc,pc->p", other_weights[partners], hits.barycentric)
        return hits.distances - _DEEPEST, weights, partners, hits.barycentric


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
