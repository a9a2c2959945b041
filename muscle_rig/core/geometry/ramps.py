"""Smooth steps and limits."""

import numpy as np

from ..arrays import Floats


def smoothstep(values: Floats, start: Floats | float, end: Floats | float) -> Floats:
    """0 at `start` and 1 at `end`, level beyond both. Either may be the greater."""
    t = np.minimum(np.maximum((values - start) / (end - start), 0), 1)
    return t * t * (3 - 2 * t)
