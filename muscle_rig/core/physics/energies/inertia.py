"""The flesh's lag and swing, as the load under which it would stand still just there.

Each of the lowest modes of vibration feels the acceleration as an oscillator of its own frequency does. The higher
ones are quick enough to follow it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, eigsh

from ...arrays import Floats, Sparse
from ...compiled.blends import mixed
from ...geometry.cholesky import factorised
from .. import oscillators
from ..drive import Drive
from ..moduli import GRAVITY, WEIGHT
from .energy import Unposed
from .load import Load

_MODES = 24  # of the scalar stiffness; each swings along x, y and z


class _Modes(NamedTuple):
    forces: Floats  # (8 + modes, N): at 1 g of each column of the head's and the jaw's acceleration, then of each mode
    couplings: Floats  # (modes, 8): those columns, in modes
    shares: Floats  # (modes, oscillators)


class Inertia(Unposed[Load]):
    def posed(self, at: Drive) -> Load:
        if at.pose.history.sway is None:
            return Load(None)
        modes, sway = self._modes, at.pose.history.sway.transpose(0, 1, 3, 2).reshape(-1, 8, 3)
        slower = np.einsum("ml,mo,oli->mi", modes.couplings, modes.shares, sway - sway[-1])
        felt = np.r_[sway[-1], slower]
        return Load(np.stack([mixed(along, modes.forces) for along in felt.T.copy()], axis=1, dtype=self.body.dtype))

    @cached_property
    def _modes(self) -> _Modes:
        body, nodes = self.body, self.body.rig.flesh.nodes
        frequencies, shapes = vibration_modes(body.scalar_stiffness, body.node_volumes, _MODES)
        places, with_jaw = (
            np.c_[nodes, np.ones(len(nodes))],
            body.rig.flesh.poisson().morph(body.rig.survey.jaw.skin_weights),
        )
        levers = np.c_[places, with_jaw[:, None] * places]
        fields = np.c_[levers, shapes] * body.node_volumes[:, None]
        forces = np.ascontiguousarray(-WEIGHT * fields.T, body.dtype)
        return _Modes(forces, shapes.T @ fields[:, :8], oscillators.shares(frequencies))


def vibration_modes(stiffness: Sparse, volumes: Floats, count: int) -> tuple[Floats, Floats]:
    """The lowest frequencies, Hz, and their shapes, (N, count), which are orthonormal under the nodes' volumes."""
    inverse = LinearOperator(stiffness.shape, factorised(stiffness).solve, dtype=float)
    start = np.random.default_rng(0).normal(size=len(volumes))
    values, shapes = eigsh(stiffness, count, diags_array(volumes), sigma=0, OPinv=inverse, v0=start, tol=1e-6)
    return np.sqrt(values * GRAVITY / WEIGHT) / (2 * np.pi), shapes
