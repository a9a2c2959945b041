"""The fast solver: L-BFGS on a prefactored Laplacian, in single precision."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Sparse
from ..terms import Term, total_gradient
from .memories import Memories, dot
from .preconditioner import Preconditioner

_ITERATIONS = 3  # in one advance
# Slack flesh creeps to its place, so many advances' lengths may be left to go: the more, the longer it has taken. On
# real takes, a factor of 4 let some frames stop outside the tolerance.
_SLOWING = 0.6
_STILL_TO_GO = 6.0, 12.0
_FASTEST = 0.6  # of the advance before: one that is shorter than this is so by chance


class Lbfgs:
    """It never asks for the energy, which single precision cannot resolve near the equilibrium."""

    dtype = np.float32
    drift = 3.0  # tolerances by which the skin may at first move before contact is measured anew
    patience, lag = 40, 0.0  # advances, after which it is taken to be rocking
    most_advances = 250

    def __init__(self, stiffness: Sparse) -> None:
        """stiffness: (N, N), roughly the Hessian along any one axis."""
        self._precondition, self._memories = Preconditioner(stiffness), Memories(stiffness.shape[0])
        self.iterations = 0
        self.restart()

    def restart(self) -> None:
        self._memories.clear()
        self._terms: Sequence[Term] = ()
        self._reached: Floats | None = None

    @staticmethod
    def distance_left(motions: Sequence[float]) -> float:
        """From the equilibrium, by how far each advance has moved the skin."""
        if len(motions) < 2:
            return np.inf if motions[0] else 0.0
        return np.clip(_SLOWING * len(motions), *_STILL_TO_GO) * max(motions[-1], _FASTEST * motions[-2])

    def advance(self, terms: Sequence[Term], u: Floats, iterations: int = _ITERATIONS) -> tuple[Floats, bool]:
        """A few iterations, and whether their length says how far the equilibrium is."""
        memories = self._memories
        self._take_up(terms, u)
        for _ in range(iterations):
            step, slope = memories.step()
            if not slope < 0:
                if memories.is_empty:
                    return u, bool(slope == 0)
                memories.clear()
                continue
            u, gradient = self._shortened(terms, u, step, slope)
            memories.remember(gradient, self._precondition(gradient))
            self._reached = u
        return u, True

    def _take_up(self, terms: Sequence[Term], u: Floats) -> None:
        """Where the last advance ended, only a term that has been exchanged, such as contact, is evaluated again."""
        added, dropped = _besides(terms, self._terms), _besides(self._terms, terms)
        if u is not self._reached or len(added) > 1:
            gradient = total_gradient(terms, u)
        elif added or dropped:
            gradient = self._memories.gradient + total_gradient(added, u) - total_gradient(dropped, u)
        else:
            return
        self._memories.stand_at(gradient, self._precondition(gradient))
        self._terms, self._reached = terms, u

    def _shortened(self, terms: Sequence[Term], u: Floats, step: Floats, slope: float) -> tuple[Floats, Floats]:
        """Cut the step, in place, until the energy does not climb at its end as steeply as it fell.

        Returns that end, and the gradient there.
        """
        for cuts_left in reversed(range(9)):
            self.iterations += 1
            gradient = total_gradient(terms, end := u + step)
            end_slope = dot(step, gradient)
            if end_slope < -0.9 * slope or not cuts_left:
                break
            share = max(0.1, slope / (slope - end_slope))
            step *= self.dtype(share)
            slope *= share
        return end, gradient


def _besides(terms: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    known = {id(term) for term in others}
    return [term for term in terms if id(term) not in known]
