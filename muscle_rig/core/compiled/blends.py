"""Weighted sums that SciPy and NumPy would make on one core, or through a copy in double precision."""

import numpy as np
from numba import njit, prange

from ..arrays import Floats, Ints, Sparse

_BLOCK = 2048


def blended(matrix: Sparse, vectors: Floats) -> Floats:
    """matrix @ vectors, for vectors of shape (N, 3), in double precision."""
    return _blended(matrix.indptr, matrix.indices, matrix.data, vectors)


@njit(cache=True, fastmath=True, parallel=True)
def _blended(starts: Ints, columns: Ints, values: Floats, vectors: Floats) -> Floats:
    sums = np.empty((len(starts) - 1, 3))
    for row in prange(len(sums)):
        x = y = z = 0.0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column, value = np.uint64(columns[entry]), values[entry]
            x += value * vectors[column, 0]
            y += value * vectors[column, 1]
            z += value * vectors[column, 2]
        sums[row, 0], sums[row, 1], sums[row, 2] = x, y, z
    return sums


@njit(cache=True, fastmath=True, parallel=True)
def mixed(weights: Floats, rows: Floats) -> Floats:
    """weights @ rows, in double precision. Rows without weight are not read."""
    sums = np.zeros(rows.shape[1])
    for block in prange(len(sums) // _BLOCK + 1):
        own = sums[block * _BLOCK : (block + 1) * _BLOCK]
        for row in range(len(rows)):
            if weights[row]:
                values = rows[row, block * _BLOCK : (block + 1) * _BLOCK]
                for column in range(len(own)):
                    own[column] += weights[row] * values[column]
    return sums
