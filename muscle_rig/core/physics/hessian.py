"""The energy's second derivative: a 3 by 3 block for each pair of nodes that act on each other."""

from typing import Any

import numpy as np
from scipy.sparse import bsr_array, csc_array, tril

from ..arrays import Floats, Ints, Sparse
from ..geometry.cholesky import Cholesky, NotPositiveDefinite

LEAST_DAMPING = 1e-3


class Hessian:
    """It is filled again at each step. The pattern only grows, so its analysis is seldom repeated."""

    def __init__(self, node_count: int) -> None:
        self._count = node_count
        self._pairs = self._numbered(*[np.arange(node_count)] * 2)  # ascending
        self._element_slots: dict[int, tuple[Ints, Ints]] = {}
        self._cholesky: Cholesky | None = None
        self.sums = np.zeros((3, node_count, 3))  # (column in the block, slot, row in the block)

    def clear(self) -> None:
        self.sums[:] = 0

    def slots(self, rows: Ints, columns: Ints) -> Ints:
        """Where these pairs of nodes are in `sums`. Making room for new ones replaces that array."""
        pairs = self._numbered(rows, columns)
        slots = np.searchsorted(self._pairs, pairs)
        missing = pairs[self._pairs[slots] != pairs]
        if not len(missing):
            return slots
        grown = np.union1d(self._pairs, missing)
        sums = np.zeros((3, len(grown), 3))
        sums[:, np.searchsorted(grown, self._pairs)] = self.sums
        self._pairs, self.sums, self._element_slots, self._cholesky = grown, sums, {}, None
        return np.searchsorted(grown, pairs)

    def element_slots(self, corners: Ints) -> Ints:
        """The slots of all pairs of each element's corners, (E, n, n)."""
        if id(corners) not in self._element_slots:
            slots = self.slots(corners[:, :, None], corners[:, None, :])
            self._element_slots[id(corners)] = corners, slots
        return self._element_slots[id(corners)][1]

    def add_diagonal(self, stiffness: Floats) -> None:
        """stiffness: (N,), alike along all axes."""
        slots = self.slots(*[np.arange(self._count)] * 2)
        for axis in range(3):
            self.sums[axis, slots, axis] += stiffness

    def add(self, matrix: Sparse) -> None:
        """matrix: (3 N, 3 N)."""
        blocks = matrix.tobsr((3, 3))
        slots = self.slots(np.repeat(np.arange(self._count), np.diff(blocks.indptr)), blocks.indices)
        self.sums[:, slots] += blocks.data.transpose(2, 0, 1)

    def matrix(self) -> Sparse:
        return self.blocks(float).tocsr()

    def blocks(self, dtype: Any) -> bsr_array:
        return self._blocks(self.sums.transpose(1, 2, 0).astype(dtype, order="C"))

    def made_definite(self, diagonal: Floats, damping: float) -> tuple[Cholesky, float]:
        """Add `damping` times a diagonal, (N,), and more until there is a factorisation. Returns it and that share."""
        more, damping = damping, 0.0
        while np.isfinite(more):
            self.add_diagonal(more * diagonal)
            damping += more
            try:
                return self._factorised(), damping
            except NotPositiveDefinite:
                more = max(3 * damping, LEAST_DAMPING)
        raise NotPositiveDefinite

    def _numbered(self, rows: Ints, columns: Ints) -> Ints:
        """From 46,341 nodes on, these overflow SciPy's indices, and the default integer of NumPy 1 on Windows."""
        return rows.astype(np.int64) * self._count + columns

    def _factorised(self) -> Cholesky:
        if self._cholesky is None:
            numbers = np.arange(1.0, self.sums.size + 1).reshape(self.sums.shape)
            lower = csc_array(tril(self._blocks(numbers.transpose(1, 2, 0)).tocsr()))
            lower.sort_indices()
            self._cholesky, self._lower_entries = Cholesky(lower), lower.data.astype(np.int64) - 1
        self._cholesky.factorise(self.sums.ravel()[self._lower_entries])
        return self._cholesky

    def _blocks(self, blocks: Floats) -> bsr_array:
        rows, columns = np.divmod(self._pairs, self._count)
        starts = np.searchsorted(rows, np.arange(self._count + 1))
        return bsr_array((blocks, columns, starts), shape=(3 * self._count,) * 2)
