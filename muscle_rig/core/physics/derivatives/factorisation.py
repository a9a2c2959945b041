"""A multifrontal LU factorisation in single precision, for many right sides at once.

CHOLMOD takes only a definite, symmetric matrix, which contact spoils; and it solves one right side after another.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg import lapack
from scipy.sparse import bsr_array, csr_array

from ...arrays import Floats, Ints
from .dissection import dissect


class _Front(NamedTuple):
    """The elimination of a cut's nodes from [[A, B], [C, D]], which leaves D - C A^-1 B on its border."""

    nodes: Ints
    border: Ints
    inverse: Floats  # A^-1
    right: Floats  # -A^-1 B
    below: Floats  # C


class Factorisation:
    def __init__(self, matrix: bsr_array, points: Floats) -> None:
        """matrix: of 3 by 3 blocks, in single precision. points: where its nodes are, (N, 3)."""
        graph = csr_array((np.ones(len(matrix.indices), bool), matrix.indices, matrix.indptr), (len(points),) * 2)
        graph, transposed = graph + graph.T, matrix.T
        cuts = dissect(points, graph.indptr, graph.indices)
        ranks = np.concatenate([cut.nodes for cut in cuts]).argsort()
        self._fronts = list[_Front]()
        left, places = list[tuple[Ints, Floats]](), np.full(len(points), -1)
        for nodes, unsorted, parts in cuts:
            border, count = unsorted[ranks[unsorted].argsort()], len(nodes)
            both, size = np.concatenate([nodes, border]), 3 * count
            places[both] = np.arange(len(both))
            rows, columns = (
                _rows(own.indptr, own.indices, own.data, nodes, places, len(both)) for own in (matrix, transposed)
            )
            below = np.ascontiguousarray(columns[:, size:].T)
            handed = [(places[own], update) for own, update in (left.pop() for _ in range(parts))]
            places[both] = -1
            for at, update in handed:
                _add(rows, update, at, 0, 0)
                _add(below, update, at, count, 0)
            inverse = _inverse(rows[:, :size])
            right = -inverse @ rows[:, size:]
            remainder = below @ right
            for at, update in handed:
                _add(remainder, update, at, count, count)
            left.append((border, remainder))
            self._fronts.append(_Front(nodes, border, inverse, right, below))

    def solve(self, right_sides: Floats) -> Floats:
        """(N, 3, D)."""
        x = right_sides.astype(np.float32, order="C")
        for nodes, border, inverse, _, below in self._fronts:
            x[nodes] = solved = _times(inverse, x[nodes])
            x[border] -= _times(below, solved)
        for nodes, border, _, right, _ in reversed(self._fronts):
            x[nodes] += _times(right, x[border])
        return x


def _times(matrix: Floats, vectors: Floats) -> Floats:
    return (matrix @ vectors.reshape(-1, vectors.shape[2])).reshape(-1, *vectors.shape[1:])


def _inverse(matrix: Floats) -> Floats:
    """Of a singular matrix it is wrong, which the residual then shows."""
    if not len(matrix):
        return matrix
    return lapack.sgetri(*lapack.sgetrf(matrix)[:2], lwork=64 * len(matrix), overwrite_lu=True)[0]


@njit(cache=True)
def _rows(starts: Ints, columns: Ints, blocks: Floats, nodes: Ints, places: Ints, width: int) -> Floats:
    """The nodes' rows of a matrix, dense, in the columns that have a place."""
    rows = np.zeros((3 * len(nodes), 3 * width), np.float32)
    for row, node in enumerate(nodes):
        for entry in range(starts[node], starts[node + 1]):
            column = places[columns[entry]]
            if column >= 0:
                for i in range(3):
                    for j in range(3):
                        rows[3 * row + i, 3 * column + j] += blocks[entry, i, j]
    return rows


@njit(cache=True)
def _add(part: Floats, update: Floats, places: Ints, top: int, left: int) -> None:
    """Add what falls in a part of a front, which begins at these nodes. places: of the update's nodes, ascending."""
    first = last = 0
    for place in places:
        first += place < left
        last += 3 * (place - left) < part.shape[1]
    for row in range(len(update)):
        to = 3 * (places[row // 3] - top) + row % 3
        if 0 <= to < len(part):
            target, source = part[to], update[row]
            for column in range(first, last):
                for axis in range(3):
                    target[np.uint64(3 * (places[column] - left) + axis)] += source[np.uint64(3 * column + axis)]
