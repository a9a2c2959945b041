"""Sparse symmetric positive definite systems, by CHOLMOD's supernodal factorisation."""

import numpy as np
from scipy.sparse import csc_array, tril

from ..arrays import Floats, Ints, Sparse
from .cholmod import cholmod, cvxopt


class NotPositiveDefinite(ArithmeticError):
    pass


class Cholesky:
    """Analyses a pattern once, then factorises any number of matrices that have it."""

    def __init__(self, lower: csc_array, order: Ints | None = None) -> None:
        """lower: the lower triangle, with sorted indices. order: an elimination order to try beside AMD's."""
        entries = lower.tocoo()
        rows, columns = (cvxopt.matrix(index.astype(np.int64)) for index in (entries.row, entries.col))
        self._matrix = cvxopt.spmatrix(cvxopt.matrix(entries.data), rows, columns, lower.shape)
        self._factor = cholmod.symbolic(self._matrix, **({} if order is None else {"p": cvxopt.matrix(order)}))

    def factorise(self, values: Floats) -> None:
        """values: those of the lower triangle, in its order."""
        self._matrix.V = cvxopt.matrix(values)
        try:
            cholmod.numeric(self._matrix, self._factor)
        except ArithmeticError as error:
            raise NotPositiveDefinite from error

    def solve(self, right_sides: Floats, system: int = 0) -> Floats:
        solution = cvxopt.matrix(right_sides.astype(np.float64))
        cholmod.solve(self._factor, solution, sys=system)
        return np.array(solution).reshape(right_sides.shape)

    def take_factor(self) -> tuple[csc_array, Ints]:
        """L and the order p with A[p][:, p] = L L^T. This uses the factorisation up."""
        order = self.solve(np.arange(self._matrix.size[0]), system=7).astype(np.int64)
        factor, self._factor = cholmod.getfactor(self._factor), None  # each copy is gigabytes at film scale
        parts, factor = factor.CCS, None
        starts, rows, values = (np.asarray(part).ravel() for part in parts)
        return csc_array((values, rows, starts), shape=self._matrix.size), order


def factorised(matrix: Sparse, order: Ints | None = None) -> Cholesky:
    lower = csc_array(tril(matrix))
    lower.sum_duplicates()
    cholesky = Cholesky(lower, order)
    cholesky.factorise(lower.data)
    return cholesky
