"""CHOLMOD's supernodal factorisation, through cvxopt."""

import os

import numpy as np
from llvmlite.binding import get_host_cpu_features
from scipy.sparse import csc_array

from ..arrays import Floats, Ints
from .definiteness import NotPositiveDefinite

# cvxopt's OpenBLAS takes a processor newer than itself for one of 2004, which is four times slower.
_SETTING = "OPENBLAS_CORETYPE"
_features = get_host_cpu_features()
_kernels = "SkylakeX" if _features.get("avx512vl") else "Haswell" if _features.get("avx2") else None
_is_ours = _kernels and _SETTING not in os.environ

if _kernels and _is_ours:
    os.environ[_SETTING] = _kernels
try:
    import cvxopt
    from cvxopt import cholmod
finally:
    if _is_ours:
        del os.environ[_SETTING]


class Cholesky:
    """Analyses a pattern once, then factorises any number of matrices that have it."""

    def __init__(self, lower: csc_array) -> None:
        """lower: the lower triangle, with sorted indices."""
        entries = lower.tocoo()
        rows, columns = (cvxopt.matrix(index.astype(np.int64)) for index in (entries.row, entries.col))
        self._matrix = cvxopt.spmatrix(cvxopt.matrix(entries.data), rows, columns, lower.shape)
        self._factor = cholmod.symbolic(self._matrix)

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
