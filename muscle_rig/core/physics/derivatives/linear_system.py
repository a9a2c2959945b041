"""Solving with the exact Jacobian of the forces. Contact makes it a little unsymmetric, as surfaces slide and turn."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numba import njit, prange
from scipy.sparse import bsr_array
from scipy.sparse.linalg import LinearOperator, bicgstab

from ...arrays import Floats, Ints, Sparse
from .factorisation import Factorisation

_TOLERANCE = 1e-3  # of a residual, as a share of its right side
_MOST_STEPS = 4  # with the factorisation; one is usual
_ITERATIONS = 50  # of BiCGSTAB, for each of those steps; 30 in all are usual, and 100 with the lips pressed hard


class LinearSystem:
    """Each solve returns its solution and whether that converged. If not, it is the best that was found, or 0."""

    def __init__(self, flesh: bsr_array, contact: Sparse, points: Floats) -> None:
        """The matrix is the sum of two. flesh: symmetric, of 3 by 3 blocks of singles. points: the nodes, (N, 3)."""
        self._flesh, self._contact, self._points = flesh, contact.astype(np.float32).tocsr(), points

    @cached_property
    def transposed(self) -> "LinearSystem":
        return LinearSystem(self._flesh, self._contact.T, self._points)

    def solve_all(self, right_sides: Floats) -> tuple[Floats, bool]:
        """right_sides: (N, 3, D). They share one factorisation."""
        right_sides = right_sides.astype(np.float32, order="C")
        solutions, residuals, errors = np.zeros_like(right_sides), right_sides, _lengths(right_sides)
        goals = _TOLERANCE * errors
        for _ in range(_MOST_STEPS):
            if (errors <= goals).all():
                break
            with np.errstate(all="ignore"):
                tried = solutions + self._factorisation.solve(residuals)
                left = right_sides - self._times_all(tried)
                is_better = (lengths := _lengths(left)) < errors
            solutions, residuals = np.where(is_better, tried, solutions), np.where(is_better, left, residuals)
            errors = np.where(is_better, lengths, errors)
        return solutions, bool((errors <= goals).all())

    def solve(self, right_side: Floats, precondition: Callable[[Floats], Floats] | None) -> tuple[Floats, bool]:
        """right_side: (N, 3). Given a preconditioner, BiCGSTAB is tried first, as it costs much less."""
        if precondition and (scale := np.abs(right_side).max()) > 0:
            shape, scaled = self._flesh.shape, (right_side / scale).astype(np.float32).ravel()
            system = LinearOperator(shape, self._times, dtype=np.float32)
            near = LinearOperator(shape, lambda x: precondition(x.reshape(-1, 3)).ravel(), dtype=np.float32)
            with np.errstate(all="ignore"):
                found = bicgstab(system, scaled, rtol=0.9 * _TOLERANCE, maxiter=_MOST_STEPS * _ITERATIONS, M=near)[0]
                if np.linalg.norm(system @ found - scaled) <= _TOLERANCE * np.linalg.norm(scaled):
                    return scale * found.reshape(-1, 3).astype(float), True
        solutions, converged = self.solve_all(right_side[..., None])
        return solutions[..., 0].astype(float), converged

    @cached_property
    def _factorisation(self) -> Factorisation:
        return Factorisation(self._flesh + self._contact.tobsr((3, 3)), self._points)

    def _times(self, vector: Floats) -> Floats:
        flesh = self._flesh
        return _product(flesh.indptr, flesh.indices, flesh.data.ravel(), vector) + self._contact @ vector

    def _times_all(self, vectors: Floats) -> Floats:
        flesh, by_contact = self._flesh, self._contact @ vectors.reshape(-1, vectors.shape[2])
        return _products(flesh.indptr, flesh.indices, flesh.data, vectors) + by_contact.reshape(vectors.shape)


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("nid,nid->d", vectors, vectors, dtype=float))


@njit(cache=True, fastmath={"reassoc", "contract"}, parallel=True)
def _product(starts: Ints, columns: Ints, values: Floats, vector: Floats) -> Floats:
    """SciPy's takes four times as long."""
    product = np.empty(len(vector), np.float32)
    for row in prange(len(starts) - 1):
        x = y = z = np.float32(0)
        for entry in range(starts[row], starts[row + 1]):
            for axis in range(3):
                value = vector[np.uint64(3 * columns[entry] + axis)]
                x += values[np.uint64(9 * entry + axis)] * value
                y += values[np.uint64(9 * entry + 3 + axis)] * value
                z += values[np.uint64(9 * entry + 6 + axis)] * value
        product[3 * row], product[3 * row + 1], product[3 * row + 2] = x, y, z
    return product


@njit(cache=True, fastmath={"reassoc", "contract"})
def _products(starts: Ints, columns: Ints, blocks: Floats, vectors: Floats) -> Floats:
    """The same for many, (N, 3, D), one to a vector lane."""
    products = np.zeros(vectors.shape, np.float32)
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            x, y, z = vectors[columns[entry], 0], vectors[columns[entry], 1], vectors[columns[entry], 2]
            for axis in range(3):
                own, a, b, c = (
                    products[row, axis],
                    blocks[entry, axis, 0],
                    blocks[entry, axis, 1],
                    blocks[entry, axis, 2],
                )
                for lane in range(len(own)):
                    own[lane] += a * x[lane] + b * y[lane] + c * z[lane]
    return products
