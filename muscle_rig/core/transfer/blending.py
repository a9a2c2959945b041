"""Displacements of some vertices from those of others, smoothed along the mesh wherever they are in doubt."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from ..arrays import Floats, Sparse
from ..geometry.cholesky import factorised
from ..geometry.surface import Surface
from ..geometry.winding import edge_lengths


class Blend:
    """Solves u - l^2 laplace(u) = picks @ values, and leaves the vertices with l = 0 exactly at their picks."""

    def __init__(self, picks: Sparse, mesh: Surface, lengths: Floats) -> None:
        """picks: (V, S). lengths: (V,), the l of each vertex of the mesh, in its units."""
        graph = edge_lengths(mesh)
        degrees = np.diff(graph.indptr)
        areas = np.square(graph.sum(1) / degrees.clip(1)).clip(1e-6)
        self._picks, self._free = picks, np.flatnonzero((lengths > 0.05) & (degrees > 0))
        self._holds = (areas / np.square(lengths.clip(0.05)))[self._free]
        graph.data[:] = 2 / 3
        fixed = np.ones(len(lengths))
        fixed[self._free] = 0
        self._links = csr_array(graph[self._free] @ diags_array(fixed))
        matrix = diags_array(self._holds + graph.sum(1)[self._free]) - graph[self._free][:, self._free]
        self._factor = factorised(csr_array(matrix)) if len(self._free) else None

    def __call__(self, values: Floats) -> Floats:
        """From (S, 3) to (V, 3)."""
        picked = self._picks @ values
        if self._factor and picked.any():
            picked[self._free] = self._factor.solve(self._holds[:, None] * picked[self._free] + self._links @ picked)
        return picked
