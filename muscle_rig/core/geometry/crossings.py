"""Where a mesh passes through itself."""

import numpy as np

from ..arrays import Floats, Ints
from .surface import Surface, unit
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

        And the corners of one of them, (E, 3).
        """
        tree, counts, crossed = self._tree.moved(vertices), np.zeros(len(edges), int), np.zeros((len(edges), 3), int)
        spans = vertices[edges[:, 1]] - vertices[edges[:, 0]]
        lengths, ways = np.linalg.norm(spans, axis=1), unit(spans)
        octaves = np.ceil(np.log2(lengths.clip(lengths.max(initial=0) / 2**8 + 1e-30)))  # a short reach is quick
        for octave in np.unique(octaves):
            rows = np.flatnonzero(octaves == octave)
            gone = np.zeros(len(rows))
            for _ in range(_MOST):
                gone = gone + _END * lengths[rows]
                hits = tree.cast(vertices[edges[rows, 0]] + gone[:, None] * ways[rows], ways[rows], 2**octave, False)
                gone, corners = gone + hits.distances, self._triangles[hits.triangles]
                is_hit = (hits.triangles >= 0) & (gone < (1 - _END) * lengths[rows])
                is_other = is_hit & (corners[:, :, None] != edges[rows, None]).all((1, 2))
                counts[rows] += is_other
                crossed[rows[is_other]] = corners[is_other]
                rows, gone = rows[is_hit], gone[is_hit]
        return counts, crossed
