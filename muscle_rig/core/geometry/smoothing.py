"""Blurring along the skin, which never leaks across closed lips."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import cg

from ..arrays import Floats, Sparse
from .surface import Surface
from .winding import edge_lengths


def smoothed(surface: Surface, values: Floats, length: float) -> Floats:
    """values: (V,). Screened Poisson, with positive weights, so the result stays within the values' range."""
    graph = edge_lengths(surface)
    graph.data = (length / graph.data.clip(0.1 * length)) ** 2 * 2 / 3
    diagonal = 1 + graph.sum(1)
    # The clip bounds the condition number, so this converges quickly however fine the mesh.
    return cg(diags_array(diagonal) - graph, values, values, rtol=1e-8, M=diags_array(1 / diagonal))[0]


def limit_surface(surface: Surface) -> Sparse:
    """Where subdivision takes each vertex. On a regular grid, Loop's rule shrinks as much as Catmull and Clark's."""
    starts, ends = surface.triangles.ravel(), np.roll(surface.triangles, 1, axis=1).ravel()
    edges = csr_array((np.ones(len(starts)), (starts, ends)), shape=(len(surface.vertices),) * 2)
    shares = np.where(abs(edges - edges.T).sum(axis=1) == 0, 0.5, 0) * (edges.sum(axis=1) > 0)  # an open edge stays
    return (diags_array(1 - shares) + diags_array(shares / edges.sum(axis=1).clip(1)) @ edges).tocsr()
