"""One prefactored scalar matrix, solved for x, y and z together."""

import numpy as np
from numba import njit
from scipy.sparse import csc_array, diags_array, tril

from ...arrays import Floats, Ints, Sparse
from ...geometry.cholesky import factorised

# The tracks make influence die away with distance, so most of the factor is next to nothing. Leaving that out makes
# a solve several times faster, and costs no iterations.
_NEGLIGIBLE = 5e-3


class Preconditioner:
    def __init__(self, matrix: Sparse) -> None:
        factor, order = factorised(matrix).take_factor()
        pivots = factor.diagonal()
        factor.data[np.abs(factor.data) < _NEGLIGIBLE * np.sqrt(matrix.diagonal())[order][factor.indices]] = 0
        factor.eliminate_zeros()
        below = csc_array(tril(factor, -1) @ diags_array(1 / pivots))
        self._factor = (
            order.astype(np.uint32),
            below.indptr.astype(np.uint64),
            order[below.indices].astype(np.uint32),
            below.data.astype(np.float32),
            (pivots**-2).astype(np.float32),
        )

    def __call__(self, gradient: Floats) -> Floats:
        return _solve(*self._factor, gradient.copy())


@njit(cache=True, fastmath=True)
def _solve(order: Ints, starts: Ints, rows: Ints, values: Floats, inverse_pivots: Floats, b: Floats) -> Floats:
    """L D L^T x = b, in place. Column c of L belongs to node order[c], and `rows` names nodes."""
    for column in range(len(b)):
        node = order[column]
        x, y, z = b[node, 0], b[node, 1], b[node, 2]
        for entry in range(starts[column], starts[column + 1]):
            row, value = rows[entry], values[entry]
            b[row, 0] -= value * x
            b[row, 1] -= value * y
            b[row, 2] -= value * z
    for column in range(len(b) - 1, -1, -1):
        node, scale = order[column], inverse_pivots[column]
        x, y, z = b[node, 0] * scale, b[node, 1] * scale, b[node, 2] * scale
        for entry in range(starts[column], starts[column + 1]):
            row, value = rows[entry], values[entry]
            x -= value * b[row, 0]
            y -= value * b[row, 1]
            z -= value * b[row, 2]
        b[node, 0], b[node, 1], b[node, 2] = x, y, z
    return b
