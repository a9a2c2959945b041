"""Advancing a solver until the skin is within the tolerance of its equilibrium, with contact measured as it moves."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Sparse
from ..compiled.blends import longest_blend
from .contact.model import PosedContact
from .solvers.lbfgs import Lbfgs
from .solvers.newton import Newton
from .terms import Term

# If contact has to be measured again and again, it is rocking between two states, and measuring at a point that lags
# behind the flesh calms it.
_PATIENCE, _LAG = 10, 0.7


def settling(
    solver: Lbfgs | Newton,
    terms: Sequence[Term],
    contact: PosedContact | None,
    u: Floats,
    embedding: Sparse,
    tolerance: float,
) -> Iterator[tuple[Floats, bool]]:
    """Each u on the way, and whether it is the equilibrium. embedding: the skin's motion from u."""
    measured_at, measurements, drift, own_terms = u, 0, np.inf, terms
    motions: list[float] = []
    most_drift = solver.drift * tolerance
    solver.restart()
    for _ in range(solver.most_advances):
        if contact and drift >= most_drift:
            measured_at = u if measurements < _PATIENCE else u + _LAG * (measured_at - u)
            own_terms, measurements, drift = (*terms, contact.penalty(measured_at, most_drift / 2)), measurements + 1, 0
        before, (u, telling) = u, solver.advance(own_terms, u)
        motions.append(longest_blend(embedding, u, before))
        if not np.isfinite(motions[-1]):
            return
        drift += motions[-1]
        yield u, (converged := telling and solver.distance_left(motions) < tolerance)
        if converged:
            return
