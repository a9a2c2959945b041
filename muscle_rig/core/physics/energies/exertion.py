"""The force of activation that the artist adds.

The tracks hold all flesh to the keys, so a fibre's own tension would hardly move it. An added activation therefore
also draws the muscle together, as hard as it takes to overcome the tracks around it.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import coo_array

from ...arrays import Floats, Sparse
from ...geometry import tetrahedra
from ...geometry.cholesky import factorised
from ..drive import Drive
from ..settings import Settings
from .energy import Energy
from .load import Load

_REACHED = 0.8  # the share of the template's shortening that a muscle manages alone


class Exertion(Energy[Load]):
    @staticmethod
    def applies(settings: Settings) -> bool:
        return not settings.living

    def posed(self, at: Drive) -> Load:
        pull = self._pull(at)
        return Load(None if pull is None else pull.astype(self.body.dtype))

    def gradient_derivative(self, term: Load, u: Floats, change: Drive) -> Floats:
        pull = self._pull(change)
        return np.zeros_like(u) if pull is None else -pull

    def _pull(self, at: Drive) -> Floats | None:
        """(N, 3), linear in the added activations."""
        added = at.activations - at.own
        return (self._pulls @ added).reshape(-1, 3) if added.any() else None

    @cached_property
    def _pulls(self) -> Sparse:
        """(3 N, M)."""
        flesh, muscles, fibres = self.body.rig.flesh, self.body.rig.muscles, self.body.rig.muscles.fibres
        tets = flesh.tets[fibres.tets]
        volumes = tetrahedra.volumes(flesh.nodes, tets) * fibres.fractions
        targets = -(muscles.shortenings[fibres.muscles] * fibres.reaches)[:, None] * fibres.directions
        entries = (
            (volumes[:, None] * targets / 4)[:, None],
            3 * tets[..., None] + np.arange(3),
            fibres.muscles[:, None, None],
        )
        values, rows, columns = (array.ravel() for array in np.broadcast_arrays(*entries))
        pulls = coo_array((values, (rows, columns)), shape=(flesh.nodes.size, len(muscles.names))).tocsc()

        # The work that each pull does if the muscle reaches its target, and the work that it does in this flesh.
        wanted = np.bincount(fibres.muscles, volumes * np.sum(targets**2, axis=1), len(muscles.names))
        cholesky, done = factorised(self.body.scalar_stiffness), np.zeros(len(wanted))
        for muscle in range(len(wanted)):
            pull = pulls[:, [muscle]].toarray().reshape(-1, 3)
            done[muscle] = np.vdot(pull, cholesky.solve(pull))
        return (pulls * (_REACHED * self.body.strengths * wanted / done.clip(1e-30))).tocsr()
