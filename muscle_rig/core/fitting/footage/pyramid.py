"""The Gaussian pyramid. It is linear, so it serves for a difference and for its derivatives alike."""

from functools import cache

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats, Sparse

LEVELS = 3
_KERNEL = np.array([1, 4, 6, 4, 1], np.float32) / 16


def pyramid(image: Floats) -> list[Floats]:
    """image: (H, W, ...), taken as 0 beyond its edges. Each level is half the size of the one before."""
    levels = [image]
    for _ in range(LEVELS - 1):
        height, width, *rest = levels[-1].shape
        rows = (_halving(height) @ levels[-1].reshape(height, -1)).reshape((height + 1) // 2, width, -1)
        levels.append(np.stack([_halving(width) @ row for row in rows]).reshape(len(rows), -1, *rest))
    return levels


@cache
def _halving(size: int) -> Sparse:
    offsets = np.arange(size) - np.arange(0, size, 2)[:, None]
    return csr_array(np.where(abs(offsets) <= 2, _KERNEL[(offsets + 2).clip(0, 4)], 0))
