"""Blurring along the skin, which never leaks across closed lips."""

import numpy as np
from scipy.sparse import csc_array, diags
from scipy.sparse.linalg import splu

from ..arrays import Floats
from ..geometry.surface import Surface
from ..geometry.winding import edge_lengths


def smoothed(surface: Surface, values: Floats, length: float) -> Floats:
    """values: (V,). Screened Poisson, with positive weights, so the result stays within the values' range."""
    graph = edge_lengths(surface)
    graph.data = (length / graph.data.clip(0.1 * length)) ** 2 * 2 / 3
    system = csc_array(diags(1 + graph.sum(1)) - graph)
    options = {"SymmetricMode": True}
    return splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options).solve(values)
