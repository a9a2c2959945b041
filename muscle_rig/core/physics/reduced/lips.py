"""Keeps the lips apart in a pose that has moved on since its correction was found. It needs no compiled code."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ...anatomy.rig import Rig
from ...arrays import Floats, Ints, Sparse
from ...face.model import Part
from ...face.pose import Pose

STATION_SPACING = 1.0  # mm across the mouth
_SPREAD = 7  # stations over which a push is kept whole, and then smoothed
_LEAST_LEVER = 0.5  # in the corners the lips are one, and can hardly be parted


@dataclass(frozen=True)
class Lips:
    rows: Ints  # (V,): their vertices, in a correction
    lifts: Floats  # (V,): how each moves as they are parted, from 1 in the upper lip to -1 in the lower
    stations: Ints  # (V,)
    blend: Sparse  # (P, V): the points at which gaps are measured


@dataclass(frozen=True)
class LipGaps:
    """Each gap is `bases + sum(shares * heights[points])`, with the heights of the plain keys along `up`."""

    up: Floats  # (3,)
    points: Ints  # (G, 4): one of a lip, and the triangle across from it
    shares: Floats  # (G, 4)
    bases: Floats  # (G,)


class LipGuard:
    def __init__(self, rig: Rig, lips: Lips) -> None:
        self.lips, self._keyed = lips, Part(rig.survey.face, rig.moved[lips.rows])
        self._lifts, self._stations = lips.blend @ lips.lifts, np.rint(lips.blend @ lips.stations).astype(int)

    def parting(self, gaps: LipGaps, pose: Pose) -> Floats:
        """How far each lip must be lifted from the other at each station."""
        heights = self.lips.blend @ (self._keyed.positions(pose) @ gaps.up)
        depths = -gaps.bases - np.einsum("gc,gc->g", gaps.shares, heights[gaps.points])
        shut, parting = np.flatnonzero(depths > 0), np.zeros(self.lips.stations.max() + 1)
        levers = np.einsum("gc,gc->g", gaps.shares[shut], self._lifts[gaps.points[shut]])
        np.maximum.at(parting, self._stations[gaps.points[shut, 0]], depths[shut] / levers.clip(_LEAST_LEVER))
        return uniform_filter1d(maximum_filter1d(parting, _SPREAD), _SPREAD)

    def parted(self, correction: Floats, gaps: LipGaps, parting: Floats) -> Floats:
        correction = correction.copy()
        correction[self.lips.rows] += np.outer(self.lips.lifts * parting[self.lips.stations], gaps.up)
        return correction
