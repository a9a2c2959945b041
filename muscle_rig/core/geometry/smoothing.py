"""Blurring along the skin, which never leaks across closed lips."""

from scipy.sparse import diags_array
from scipy.sparse.linalg import cg

from ..arrays import Floats
from .surface import Surface
from .winding import edge_lengths


def smoothed(surface: Surface, values: Floats, length: float) -> Floats:
    """values: (V,). Screened Poisson, with positive weights, so the result stays within the values' range."""
    graph = edge_lengths(surface)
    graph.data = (length / graph.data.clip(0.1 * length)) ** 2 * 2 / 3
    diagonal = 1 + graph.sum(1)
    # The clip bounds the condition number, so this converges quickly however fine the mesh.
    return cg(diags_array(diagonal) - graph, values, values, rtol=1e-8, M=diags_array(1 / diagonal))[0]
