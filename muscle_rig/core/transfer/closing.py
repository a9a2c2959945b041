"""Lips and lids that meet on the source meet on the target, whatever their size and however far apart they rest."""

import numpy as np

from ..arrays import Floats
from ..geometry.warp import Warp
from .rims import MOUTH, Rim

_TOUCHING = 1.5  # mm: a key that brings touching lips this much closer presses them together
_STEP = 6.0  # mm over which the warp's stretch is taken


class Closure:
    """Gives each pair of a rim the gap that it has on the source.

    The warp is not linear, so two keys that cancel on the source would not on the target. This rule is linear in
    whatever part of a key opens or closes the rim alike, so they do.
    """

    def __init__(self, name: str, own: Rim, other: Rim, points: Floats, warp: Warp) -> None:
        """own: the source's rim. other: the target's. points: (V, 3), the target in its own proportions."""
        self._own, self._other, self._is_mouth = own, other, name == MOUTH
        edges = own.edges(own.points)
        own_gaps, gaps = _gaps(edges), _gaps(other.edges(points))
        self._heights = own_gaps[:, 2]
        if self._is_mouth:
            middles, steps = edges.mean(0)[:, None], _STEP * np.eye(3)
            self._stretches = (warp(middles + steps) - warp(middles - steps)) / (2 * _STEP)
            self._surplus = (gaps[:, 2].clip(0) - self._stretched(own_gaps)[:, 2].clip(0))[:, None] * (0, 0, 1)
        else:
            # Lids go by shares of their opening.
            ratio = gaps[:, 2].mean() / self._heights.mean() if self._heights.mean() > _TOUCHING else 1
            self._stretches = np.tile(ratio * np.eye(3), (len(gaps), 1, 1))
            self._surplus = gaps - self._stretched(own_gaps)

    def correction(self, own: Floats, other: Floats) -> Floats:
        """What to add to the target's displacement, `other`, given the source's, `own`."""
        changes, moves = _gaps(self._own.edges(own)), self._other.edges(other)
        closed = (-changes[:, 2] / self._heights.clip(_TOUCHING if self._is_mouth else 0.5)).clip(0, 1)
        misses = self._stretched(changes) - closed[:, None] * self._surplus - _gaps(moves)
        # The edge that moves more makes up more of the difference.
        efforts = np.linalg.norm(moves, axis=2).mean(1) + 1e-9
        return self._other.spread((efforts / efforts.sum() * (1, -1))[:, None, None] * misses)

    def _stretched(self, vectors: Floats) -> Floats:
        return np.einsum("pi,pij->pj", vectors, self._stretches)


def _gaps(edges: Floats) -> Floats:
    return edges[0] - edges[1]
