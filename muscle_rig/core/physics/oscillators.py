"""A bank of damped oscillators. A shot's accelerations are run through them once, for flesh of any stiffness."""

from functools import cache

import numpy as np

from ..arrays import Floats

FREQUENCIES = 5 * 2 ** (np.arange(9) / 3)  # Hz
DAMPING = 0.3  # a share of the critical
MEMORY = 0.75  # seconds, after which the slowest has lost all but 0.1% of its swing


@cache
def responses(seconds_apart: float) -> Floats:
    """What each oscillator makes of one sample, 0, 1, 2... samples later, (oscillators, samples).

    Between samples the input is linear, for which this is exact. A steady input comes out as it went in.
    """
    rates = 2 * np.pi * FREQUENCIES[:, None]
    times = (np.arange(-1, np.ceil(MEMORY / seconds_apart) + 2) * seconds_apart).clip(0)
    ringing = rates * np.sqrt(1 - DAMPING**2)
    lag = 2 * DAMPING / rates
    transient = lag * np.cos(ringing * times) + (2 * DAMPING**2 - 1) / ringing * np.sin(ringing * times)
    to_ramp = times - lag + np.exp(-DAMPING * rates * times) * transient
    return np.diff(to_ramp, 2) / seconds_apart


def shares(frequencies: Floats) -> Floats:
    """Each frequency as a blend of the two nearest oscillators, (F, oscillators)."""
    places = np.interp(np.log(frequencies), np.log(FREQUENCIES), np.arange(len(FREQUENCIES)))
    return (1 - np.abs(places[:, None] - np.arange(len(FREQUENCIES)))).clip(0)
