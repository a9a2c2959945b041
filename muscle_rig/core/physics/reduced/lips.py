"""Keeps the lips apart in a pose that has moved on since its correction was found. It needs no compiled code."""

from dataclasses import dataclass, replace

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
    """Between the corrected lips, as a linear function of how far along `up` the plain keys put their points."""

    up: Floats  # (3,)
    points: Ints  # (G, 4): one of a lip, and the triangle across from it
    shares: Floats  # (G, 4)
    bases: Floats  # (G,)

    def at(self, heights: Floats) -> Floats:
        return self.bases + np.einsum("gc,gc->g", self.shares, heights.take(self.points))


class LipGuard:
    def __init__(self, rig: Rig, lips: Lips) -> None:
        self.lips, self._keyed = lips, Part(rig.survey.face, rig.moved[lips.rows])
        self._lifts, self._stations = lips.blend @ lips.lifts, np.rint(lips.blend @ lips.stations).astype(int)

    def parting(self, gaps: LipGaps, pose: Pose) -> Floats:
        """How far each lip must be lifted from the other at each station."""
        depths = -gaps.at(self.lips.blend @ (self._keyed.positions(pose) @ gaps.up))
        shut, parting = np.flatnonzero(depths > 0), np.zeros(self.lips.stations.max() + 1)
        if not len(shut):
            return parting
        levers = np.einsum("gc,gc->g", gaps.shares[shut], self._lifts[gaps.points[shut]])
        np.maximum.at(parting, self._stations[gaps.points[shut, 0]], depths[shut] / levers.clip(_LEAST_LEVER))
        return uniform_filter1d(maximum_filter1d(parting, _SPREAD), _SPREAD)

    def parted(self, correction: Floats, gaps: LipGaps, parting: Floats) -> tuple[Floats, LipGaps]:
        if not parting.any():
            return correction, gaps
        correction, lifts = correction.copy(), self.lips.lifts * parting[self.lips.stations]
        correction[self.lips.rows] += np.outer(lifts, gaps.up)
        return correction, replace(gaps, bases=gaps.at(self.lips.blend @ lifts))
