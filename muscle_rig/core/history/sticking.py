"""Lips that have been closed stay joined for a while as they part. They let go from the middle to the corners."""

import numpy as np

from ..anatomy.lip_line import STATIONS
from ..arrays import Floats
from ..geometry.ramps import smoothstep

MEMORY = 0.7  # seconds after which lips that are barely apart have let go too
_CLOSED = 1.6, 0.6  # mm of gap between which lips come to stick
_BREAKING = 3.5, 8.5  # mm of parting at which they have let go, in the middle and at the corners
_GAPING = 18.0  # mm of parting anywhere at which the corners have let go too
_GIVING = 0.5  # the share of those, and of the memory, at which they begin to
_UNSEEN = 0.03  # mm


def held_gaps(gaps: Floats, seconds_apart: float, strength: float) -> Floats | None:
    """How much of the last frame's gaps is held back, (stations,), or None if nothing is. gaps: (F, stations)."""
    past = gaps[::-1].clip(0)
    ages = seconds_apart * np.arange(len(past))[:, None]
    widest_since = np.maximum.accumulate(past) - past
    breaking = strength * np.interp(np.abs(STATIONS), (0, 1), _BREAKING)
    joined = smoothstep(past, *_CLOSED) * smoothstep(ages / MEMORY, 1, _GIVING)
    joined *= smoothstep(widest_since / breaking, 1, _GIVING)
    joined *= smoothstep(widest_since.max(axis=1, keepdims=True) / (strength * _GAPING), 1, _GIVING)
    held = ((joined * (past[0] - past)).max(axis=0) - _UNSEEN).clip(0)
    return held if held.any() else None
