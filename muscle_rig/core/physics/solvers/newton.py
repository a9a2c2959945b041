"""The reference solver: Newton's method in double precision, with a factorisation at every step."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Sparse
from ..hessian import LEAST_DAMPING, Hessian
from ..terms import Term, total_gradient

_SUFFICIENT_DECREASE = 1e-4
_ROUNDING = 3e-4  # mm: the energy is too coarse to judge a step as short as this


class Newton:
    """Where the Hessian is not definite, a share of the Laplacian's diagonal is added to it, as Levenberg does."""

    dtype = np.float64
    drift = 0.0  # tolerances by which the skin may move before contact is measured anew
    patience, lag = 10, 0.7  # advances, after which each measurement stays this share of the way behind
    most_advances = 120

    def __init__(self, stiffness: Sparse) -> None:
        self._diagonal = stiffness.diagonal()
        self._hessian = Hessian(len(self._diagonal))
        self._damping = 0.0
        self.iterations = 0

    def restart(self) -> None:
        self._damping = 0.0

    @staticmethod
    def distance_left(motions: Sequence[float]) -> float:
        """From the equilibrium, by how far each advance has moved the skin."""
        return motions[-1]

    def advance(self, terms: Sequence[Term], u: Floats) -> tuple[Floats, bool]:
        """One step, and whether it was a whole one, whose length says how far the equilibrium is."""
        self.iterations += 1
        gradient = total_gradient(terms, u)
        step = -self._solve(terms, u, gradient)
        whole = self._damping <= LEAST_DAMPING
        self._damping = 0.0 if whole else self._damping / 5
        energy = sum(term.energy(u) for term in terms)
        while np.abs(step).max() > _ROUNDING:
            if sum(term.energy(u + step) for term in terms) <= energy + _SUFFICIENT_DECREASE * np.vdot(gradient, step):
                break
            step, whole = step / 2, False
        return u + step, whole

    def _solve(self, terms: Sequence[Term], u: Floats, gradient: Floats) -> Floats:
        hessian = self._hessian
        hessian.clear()
        for term in terms:
            term.add_hessian(u, hessian)
        cholesky, self._damping = hessian.made_definite(self._diagonal, self._damping)
        return cholesky.solve(gradient.ravel()).reshape(u.shape)
