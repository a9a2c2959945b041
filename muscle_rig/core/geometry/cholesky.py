"""Sparse symmetric positive definite systems."""

from scipy.sparse import csc_array, tril

from ..arrays import Sparse
from .definiteness import NotPositiveDefinite

try:
    from .cholmod import Cholesky
except ImportError:  # there is no cvxopt for Windows on Arm, and its builds for macOS need a newer one than Blender's
    from .superlu import Cholesky  # type: ignore[assignment]

__all__ = ["Cholesky", "NotPositiveDefinite", "factorised"]


def factorised(matrix: Sparse) -> Cholesky:
    lower = csc_array(tril(matrix))
    lower.sum_duplicates()
    cholesky = Cholesky(lower)
    cholesky.factorise(lower.data)
    return cholesky
