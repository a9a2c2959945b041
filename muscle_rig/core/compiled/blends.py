"""Weighted sums that SciPy and NumPy would make on one core, or through a copy in double precision."""

import numpy as np
from numba import njit, prange
from scipy.sparse import csr_array

from ..arrays import Floats, Ints, Sparse

_BLOCK = 2048


def blended(matrix: Sparse, vectors: Floats) -> Floats:
    """matrix @ vectors, for vectors of shape (N, 3), in double precision."""
    return _blended(matrix.indptr, matrix.indices, matrix.data, vectors)


def blended_rows(rows: Ints, shares: Floats, matrix: Sparse) -> Sparse:
    """The matrix whose row p is shares[p] @ matrix[rows[p]]. Both are (P, C)."""
    parts = _blended_rows(rows, shares, matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])
    return csr_array(parts, shape=(len(rows), matrix.shape[1]))


def longest_blend(matrix: Sparse, vectors: Floats, others: Floats) -> float:
    """The length of the longest row of matrix @ (vectors - others); not finite if any is not."""
    return _longest_blend(matrix.indptr, matrix.indices, matrix.data, vectors - others)


@njit(cache=True, fastmath={"contract"})
def _longest_blend(starts: Ints, columns: Ints, values: Floats, vectors: Floats) -> float:
    most = total = 0.0
    for row in range(len(starts) - 1):
        x = y = z = values.dtype.type(0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column, value = np.uint64(columns[entry]), values[entry]
            x, y, z = x + value * vectors[column, 0], y + value * vectors[column, 1], z + value * vectors[column, 2]
        most, total = max(most, x * x + y * y + z * z), total + (x + y + z)
    return np.sqrt(most) + 0 * total


@njit(cache=True)
def _blended_rows(
    rows: Ints, shares: Floats, starts: Ints, columns: Ints, values: Floats, width: int
) -> tuple[Floats, Ints, Ints]:
    most = 0
    for row in rows.ravel():
        most += starts[row + 1] - starts[row]
    sums, own_columns, own_starts = np.empty(most), np.empty(most, np.int64), np.zeros(len(rows) + 1, np.int64)
    places, count = np.full(width, -1), 0
    for p in range(len(rows)):
        for c in range(rows.shape[1]):
            if shares[p, c]:
                for entry in range(starts[rows[p, c]], starts[rows[p, c] + 1]):
                    column = columns[entry]
                    if places[column] < own_starts[p]:
                        places[column], own_columns[count], sums[count] = count, column, 0
                        count += 1
                    sums[places[column]] += shares[p, c] * values[entry]
        own_starts[p + 1] = count
    return sums[:count], own_columns[:count], own_starts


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
