"""A pose's offsets as they are stored: rounded to a grid, listed along the skin, and deflated."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..errors import RigError
from . import scanlines

MOST_ERROR = 0.02  # mm
STEP = 0.99 * 2 * MOST_ERROR / 3**0.5  # a cell's corner is furthest off; the rest is for Blender's single precision
FINE_STEP = STEP / 128  # for what an earlier release stored, which must play as it did
BASE, _LARGEST = 256, 32_000  # steps


@dataclass(frozen=True)
class Rounded:
    """Whole numbers of steps, (N, 3), as two runs of `scanlines`."""

    low: bytes
    high: bytes  # in units of BASE; empty if all are 0
    step: float

    def values(self) -> Floats:
        numbers = scanlines.inflated(self.low).astype(np.float32)
        if self.high:
            numbers += np.float32(BASE) * scanlines.inflated(self.high)
        return numbers * np.float32(self.step)


@dataclass(frozen=True)
class Unrounded:
    """From an earlier release."""

    local: Floats

    def values(self) -> Floats:
        return self.local


# A plain array is in the parts' local spaces, and has yet to be rounded.
Offsets = Floats | Rounded | Unrounded


def rounded(values: Floats, step: float) -> Rounded:
    """values: (N, 3). The step is made larger if they need that."""
    step = max(step, float(np.abs(values).max(initial=0)) / _LARGEST)
    numbers = np.rint(values / step).astype(np.int32)
    high = (numbers + BASE // 2) // BASE
    return Rounded(scanlines.deflated(numbers - BASE * high), scanlines.deflated(high) if high.any() else b"", step)


def rounded_offsets(offsets: Floats) -> Rounded:
    """Each stays within MOST_ERROR."""
    if not np.abs(offsets).max(initial=0) <= STEP * _LARGEST:
        raise RigError("The flesh flew apart in a pose, which cannot be stored. Ease the keys or the settings.")
    return rounded(offsets, STEP)


def ranks_along_skin(points: Floats, triangles: Ints) -> Ints:
    """When a walk reaches each point, if it always takes the shortest edge to one that it has not seen.

    Neighbours have nearly the same offset, so this order deflates well. Stored frames rest on it: it must stay.
    """
    sides = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2).astype(np.int64)
    starts, ends = np.divmod(np.unique(np.r_[sides, sides[:, ::-1]] @ (len(points), 1)), len(points))
    x, y, z = np.square(points[starts] - points[ends]).T
    neighbours = ends[np.lexsort((-(x + y + z), starts))].tolist()
    first = np.searchsorted(starts, np.arange(len(points) + 1)).tolist()
    seen, waiting = dict[int, None](), list(reversed(range(len(points))))
    while waiting:
        if (point := waiting.pop()) not in seen:
            seen[point] = None
            waiting += neighbours[first[point] : first[point + 1]]
    return np.argsort(list(seen))
