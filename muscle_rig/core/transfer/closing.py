"""Lips and lids that meet on the source meet on the target, whatever their size and however far apart they rest.

Both rules set how the gap of each pair of the rim changes, and take from the warp only where the two edges go together.
"""

import numpy as np

from ..arrays import Floats
from ..geometry.ramps import smoothstep
from ..geometry.warp import Warp
from .rims import PAIRS, Rim

_TOUCHING = 1.5  # mm: a key that brings touching lips this much closer presses them together
_STEP = 6.0  # mm over which the warp's stretch is taken


class Lips:
    """The warp is not linear, so keys that open and shut the source's lips would not cancel on the target. These do."""

    def __init__(self, own: Rim, other: Rim, fitted: Floats, points: Floats, warp: Warp) -> None:
        """own, fitted: the source's rim, and its vertices laid on the target. other, points: the target's."""
        self._own, self._other = own, other
        # Rims end where the lips could no longer be parted, which is not the same place on both; so pair by position.
        own_x, x = own.edges(fitted).mean(0)[:, 0], other.edges(other.points).mean(0)[:, 0]
        columns = np.interp(x, np.maximum.accumulate(own_x), np.arange(PAIRS))
        self._pairing = (1 - np.abs(columns[:, None] - np.arange(PAIRS))).clip(0)
        self._weights = smoothstep(np.minimum(columns, PAIRS - 1 - columns), 0.5, 3)[:, None]
        edges = self._pairing @ own.edges(own.points)
        middles, steps = edges.mean(0)[:, None], _STEP * np.eye(3)
        self._stretches = (warp(middles + steps) - warp(middles - steps)) / (2 * _STEP)
        self._heights = _gaps(edges)[:, 2]
        self._surplus = _gaps(other.edges(points))[:, 2].clip(0) - self._heights.clip(0) * self._stretches[:, 2, 2]

    def correction(self, own: Floats, other: Floats) -> Floats:
        """What to add to the target's displacement, `other`, given the source's, `own`."""
        changes, moves = self._pairing @ _gaps(self._own.edges(own)), self._other.edges(other)
        wanted = np.einsum("pi,pij->pj", changes, self._stretches)
        pressed = (-changes[:, 2] / self._heights.clip(_TOUCHING)).clip(0, 1)
        wanted[:, 2] -= np.average(pressed, weights=self._weights[:, 0] + 1e-9) * self._surplus
        return _made_up(self._other, moves, self._weights * (wanted - _gaps(moves)))


class Lids:
    """They close by the same share of their opening as the source's."""

    def __init__(self, own: Rim, other: Rim, points: Floats) -> None:
        self._own, self._other = own, other
        own_gaps, gaps = _gaps(own.edges(own.points)), _gaps(other.edges(points))
        self._heights = own_gaps[:, 2]
        self._ratio = gaps[:, 2].mean() / self._heights.mean() if self._heights.mean() > _TOUCHING else 1
        self._surplus = gaps - self._ratio * own_gaps

    def correction(self, own: Floats, other: Floats) -> Floats:
        changes, moves = _gaps(self._own.edges(own)), self._other.edges(other)
        closed = (-changes[:, 2] / self._heights.clip(0.5)).clip(0, 1)
        return _made_up(self._other, moves, self._ratio * changes - closed[:, None] * self._surplus - _gaps(moves))


def _made_up(rim: Rim, moves: Floats, misses: Floats) -> Floats:
    """The edge that moves more makes up more of what the gaps lack."""
    efforts = np.linalg.norm(moves, axis=2).mean(1) + 1e-9
    return rim.spread((efforts / efforts.sum() * (1, -1))[:, None, None] * misses)


def _gaps(edges: Floats) -> Floats:
    return edges[0] - edges[1]
