"""Where a mesh passes through itself."""

import numpy as np

from ..arrays import Floats, Ints
from .surface import Surface
from .triangle_tree import TriangleTree
from .winding import sides

_END = 1e-3  # of an edge: what touches only its ends does not cross it
_MOST = 4


class Crossings:
    """For one mesh in any shape."""

    def __init__(self, surface: Surface) -> None:
        self._triangles, self._tree = surface.triangles, TriangleTree(surface)
        ends = np.sort(sides(surface.triangles)).astype(np.int64)
        self.edges: Ints = ends[np.unique((ends[:, 0] << 32) + ends[:, 1], return_index=True)[1]]

    def crossed(self, vertices: Floats, edges: Ints) -> tuple[Ints, Ints]:
        """How many triangles that share no corner with it each of these edges, (E, 2), passes through, up to a few.

        And the corners of the first, (E, 3).
        """
        tree, counts, firsts = self._tree.moved(vertices), np.zeros(len(edges), int), np.zeros((len(edges), 3), int)
        rows, starts = np.arange(len(edges)), vertices[edges[:, 0]]
        for _ in range(_MOST):
            spans = vertices[edges[rows, 1]] - starts
            hits = tree.cast(starts + _END * spans, spans, 1 - 2 * _END, False)
            corners, is_hit = self._triangles[hits.triangles], hits.triangles >= 0
            is_other = is_hit & (corners[:, :, None] != edges[rows, None]).all((1, 2))
            firsts[rows[is_other & (counts[rows] == 0)]] = corners[is_other & (counts[rows] == 0)]
            counts[rows] += is_other
            rows, starts = rows[is_other], (starts + (_END + hits.distances[:, None]) * spans)[is_other]
        return counts, firsts
