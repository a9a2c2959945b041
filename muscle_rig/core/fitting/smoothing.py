"""Smoothing fitted controls over time."""

import numpy as np

from ..arrays import Floats

_MEANT = 0.12  # of a control's span: a larger change between two frames is motion, not jitter


def smoothed(values: Floats, spans: Floats, frames: float) -> Floats:
    """A bilateral filter, which keeps blinks. values: (F, C). frames: its standard deviation in time."""
    sums, totals = values.copy(), np.ones_like(values)
    # Neighbours count in pairs, one on each side, so that a steady motion stays as it is even at the ends.
    for gap in range(1, min(int(np.ceil(3 * frames)), (len(values) - 1) // 2) + 1):
        middle, around = values[gap:-gap], (values[: -2 * gap] + values[2 * gap :]) / 2
        weights = 2 * np.exp(-((gap / frames) ** 2 + ((around - middle) / (_MEANT * spans)) ** 2) / 2)
        sums[gap:-gap] += weights * around
        totals[gap:-gap] += weights
    return sums / totals
