"""One prefactored scalar matrix, solved for x, y and z together."""

import numpy as np
from numba import njit

from ..arrays import Floats, Ints, Sparse
from ..geometry.cholesky import factorised


class Preconditioner:
    def __init__(self, matrix: Sparse) -> None:
        factor, self._order = factorised(matrix).take_factor()
        factor.eliminate_zeros()
        self._factor = factor.indptr.astype(np.uint64), factor.indices.astype(np.uint32), factor.data.astype(np.float32)

    def __call__(self, gradient: Floats) -> Floats:
        return _solve(*self._factor, self._order, gradient)


@njit(cache=True, fastmath=True)
def _solve(starts: Ints, rows: Ints, values: Floats, order: Ints, gradient: Floats) -> Floats:
    b, result = gradient[order], np.empty_like(gradient)
    for c in range(len(b)):
        inv = np.float32(1) / values[starts[c]]
        x, y, z = b[c, 0] * inv, b[c, 1] * inv, b[c, 2] * inv
        b[c, 0], b[c, 1], b[c, 2] = x, y, z
        for k in range(starts[c] + np.uint64(1), starts[c + 1]):
            r, v = rows[k], values[k]
            b[r, 0] -= v * x
            b[r, 1] -= v * y
            b[r, 2] -= v * z
    for c in range(len(b) - 1, -1, -1):
        x, y, z = b[c, 0], b[c, 1], b[c, 2]
        for k in range(starts[c] + np.uint64(1), starts[c + 1]):
            r, v = rows[k], values[k]
            x -= v * b[r, 0]
            y -= v * b[r, 1]
            z -= v * b[r, 2]
        inv = np.float32(1) / values[starts[c]]
        b[c, 0], b[c, 1], b[c, 2] = x * inv, y * inv, z * inv
    result[order] = b
    return result
