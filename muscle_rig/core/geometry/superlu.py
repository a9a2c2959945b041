"""What `cholmod.py` does, by SciPy's SuperLU, which is slower and needs more memory.

Without pivoting, the LU of a symmetric matrix is L D L^T, and the matrix is positive definite if D is.
"""

import numpy as np
from scipy.sparse import csc_array, tril
from scipy.sparse.linalg import splu

from ..arrays import Floats, Ints
from .definiteness import NotPositiveDefinite


class Cholesky:
    def __init__(self, lower: csc_array) -> None:
        numbers = csc_array((np.arange(1, lower.nnz + 1), lower.indices, lower.indptr), shape=lower.shape)
        self._whole = csc_array(numbers + tril(numbers, -1).T)
        self._entries = self._whole.data - 1

    def factorise(self, values: Floats) -> None:
        self._whole.data = values[self._entries].astype(np.float64)
        try:
            self._factor = splu(self._whole, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        except RuntimeError as error:  # it is singular
            raise NotPositiveDefinite from error
        self._pivots = self._factor.U.diagonal()
        if not (self._pivots > 0).all() or (self._factor.perm_r != self._factor.perm_c).any():
            raise NotPositiveDefinite

    def solve(self, right_sides: Floats) -> Floats:
        return np.ascontiguousarray(self._factor.solve(right_sides.astype(np.float64)))

    def take_factor(self) -> tuple[csc_array, Ints]:
        factor, order, self._factor = csc_array(self._factor.L), self._factor.perm_c.argsort(), None
        factor.sort_indices()
        factor.data *= np.repeat(np.sqrt(self._pivots), np.diff(factor.indptr))
        return factor, order
