"""Advancing a solver until the skin is within the tolerance of its equilibrium, with contact measured as it moves."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Sparse
from ..compiled.blends import longest_blend
from .contact.model import PosedContact
from .contact.penalty import Penalty
from .solvers.lbfgs import Lbfgs
from .solvers.newton import Newton
from .terms import Term

_FRESHER = 0.9  # with each advance: flesh that is slow to settle may be sliding off an edge, which old gaps would hide


def settling(
    solver: Lbfgs | Newton,
    terms: Sequence[Term],
    contact: PosedContact | None,
    u: Floats,
    embedding: Sparse,
    tolerance: float,
) -> Iterator[tuple[Floats, bool]]:
    """Each u on the way, and whether it is the equilibrium. embedding: the skin's motion from u."""
    measuring, own_terms = contact and _Measuring(solver, contact, tolerance), terms
    motions: list[float] = []
    solver.restart()
    for _ in range(solver.most_advances):
        if measuring and (penalties := measuring.renewed(u, motions)):
            own_terms = *terms, *penalties
        before, (u, telling) = u, solver.advance(own_terms, u)
        motions.append(longest_blend(embedding, u, before))
        if not np.isfinite(motions[-1]):
            return
        yield u, (converged := telling and solver.distance_left(motions) < tolerance)
        if converged:
            return


class _Measuring:
    """A long solve is rocking between two states of contact, as when a probe sits on an edge where its force jumps.

    The states are then mixed, in the shares that hold it on the edge. That is too slow for the fine tolerances of a
    solver with a `lag`, which measures at a point that trails the flesh.
    """

    def __init__(self, solver: Lbfgs | Newton, contact: PosedContact, tolerance: float) -> None:
        self._solver, self._contact, self._tolerance = solver, contact, tolerance
        self._at: Floats
        self._since = 0  # the advance before which it last measured
        self._mixed: list[Penalty] = []

    def renewed(self, u: Floats, motions: list[float]) -> list[Penalty]:
        """Empty while the last ones will do. motions: the skin's, in each advance so far."""
        solver, advance = self._solver, len(motions)
        drift = sum(motions[self._since :]) if motions else np.inf
        if advance < solver.patience:
            if drift < (most := solver.drift * self._tolerance * _FRESHER**advance):
                return []
            self._at, self._since = u, advance
            return [self._contact.penalty(u, most / 2)]
        if solver.lag:
            self._at = u + solver.lag * (self._at - u)
            return [self._contact.penalty(self._at)]
        if drift < self._tolerance / 3:
            return []
        self._since = advance
        self._mixed.append(self._contact.penalty(u))
        return [penalty.scaled(1 / len(self._mixed)) for penalty in self._mixed]
