"""The Gaussian pyramid. It is linear, so it serves for a difference and for its derivatives alike."""

import numpy as np
from numba import njit

from ...arrays import Floats

LEVELS = 3
_KERNEL = np.array([1, 4, 6, 4, 1], np.float32) / 16


def pyramid(image: Floats) -> list[Floats]:
    """image: (H, W, C), taken as 0 beyond its edges. Each level is half the size of the one before."""
    levels = [np.ascontiguousarray(image, np.float32)]
    for _ in range(LEVELS - 1):
        levels.append(_halved(levels[-1]))
    return levels


@njit(cache=True, fastmath=True)
def _halved(image: Floats) -> Floats:
    height, width, depth = image.shape
    halved, rows = np.zeros(((height + 1) // 2, (width + 1) // 2, depth), np.float32), image.reshape(height, -1)
    for row in range(len(halved)):
        blurred = np.zeros((width, depth), np.float32)
        for source in range(max(2 * row - 2, 0), min(2 * row + 3, height)):
            _add(blurred.reshape(-1), _KERNEL[source - 2 * row + 2], rows[source])
        for column in range(halved.shape[1]):
            for source in range(max(2 * column - 2, 0), min(2 * column + 3, width)):
                _add(halved[row, column], _KERNEL[source - 2 * column + 2], blurred[source])
    return halved


@njit(cache=True, fastmath=True, inline="always")
def _add(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]
