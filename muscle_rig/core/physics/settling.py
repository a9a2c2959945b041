"""Advancing a solver until the skin is within the tolerance of its equilibrium, with contact measured as it moves."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Sparse
from ..compiled.blends import longest_blend
from .contact.model import PosedContact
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
    measured_at, drift, own_terms = u, np.inf, terms
    motions: list[float] = []
    solver.restart()
    for advance in range(solver.most_advances):
        # A long solve is rocking between two states of contact, and measuring at a point that lags behind calms it.
        is_rocking, most_drift = advance >= solver.patience, solver.drift * tolerance * _FRESHER**advance
        if contact and (drift >= most_drift or is_rocking):
            measured_at = u + solver.lag * (measured_at - u) if is_rocking else u
            own_terms, drift = (*terms, contact.penalty(measured_at, most_drift / 2 * (not is_rocking))), 0
        before, (u, telling) = u, solver.advance(own_terms, u)
        motions.append(longest_blend(embedding, u, before))
        if not np.isfinite(motions[-1]):
            return
        drift += motions[-1]
        yield u, (converged := telling and solver.distance_left(motions) < tolerance)
        if converged:
            return
