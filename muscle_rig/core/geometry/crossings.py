"""Where a mesh passes through itself."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .surface import Surface
from .triangle_tree import TriangleTree
from .winding import sides

_END = 1e-3  # of an edge: what touches only its ends does not cross it


class Crossings:
    """For one mesh in any shape."""

    def __init__(self, surface: Surface) -> None:
        self._triangles, self._tree = surface.triangles, TriangleTree(surface)
        ends = np.sort(sides(surface.triangles)).astype(np.int64)
        self.edges: Ints = ends[np.unique((ends[:, 0] << 32) + ends[:, 1], return_index=True)[1]]

    def crossed(self, vertices: Floats, edges: Ints) -> tuple[Bools, Ints]:
        """Whether each of these edges, (E, 2), passes through a triangle that shares no corner with it; and which."""
        starts, spans = vertices[edges[:, 0]], vertices[edges[:, 1]] - vertices[edges[:, 0]]
        hits = self._tree.moved(vertices).cast(starts + _END * spans, spans, 1 - 2 * _END, False).triangles
        corners = self._triangles[hits]
        return (hits >= 0) & (corners[:, :, None] != edges[:, None]).all((1, 2)), corners
