"""Lips that were closed part late: at each station a spring holds back as much of the gap as the history says."""

import numpy as np

from ...anatomy.lip_line import STATIONS
from ...geometry.ramps import smoothstep
from ..contact.penalty import Penalty
from ..drive import Drive
from .energy import Unposed
from .load import Load

_STIFFNESS = 10_000.0  # kPa mm for each station, in the rubber's terms
_TAKING_HOLD = 0.3  # mm held back


class StickyLips(Unposed[Penalty | Load]):
    def posed(self, at: Drive) -> Penalty | Load:
        if (held := at.pose.history.held_gaps) is None:
            return Load(None)
        pulls, zeros = _STIFFNESS * self.body.stress_scale * smoothstep(held, 0, _TAKING_HOLD), np.zeros(len(held))
        upward = np.tile((0.0, 0, 1), (len(STATIONS), 1))
        return Penalty(self.body.lips.closest_pairs, upward, held, zeros, pulls, zeros)
