"""Optical flow at single points, by Lucas and Kanade's method."""

import numpy as np
from numba import njit

from ..arrays import Floats

_RADIUS, _STEPS = 4, 4
_LEAST_NOISE = 0.002  # of white: half a step of a byte
_PIXELS_ALIKE = 12.0  # so many neighbouring pixels share one error
_PRIOR = 2.0  # pixels: where the picture has no marks, a point stays about so near its guess


def flow(before: Floats, after: Floats, starts: Floats, guesses: Floats) -> tuple[Floats, Floats]:
    """Where the points `starts`, (P, 2), of one grey picture are in the next, and the variance of that, (P, 2).

    guesses: (P, 2), right to within two or three pixels. What changes its look, as lids do, gets a large variance.
    """
    return _flow(*(np.ascontiguousarray(own, np.float32) for own in (before, after, starts, guesses)))


@njit(cache=True, fastmath=True, nogil=True)
def _flow(before: Floats, after: Floats, starts: Floats, guesses: Floats) -> tuple[Floats, Floats]:
    ends, variances = guesses.copy(), np.full(starts.shape, np.inf, np.float32)
    side = 2 * _RADIUS + 1
    old, new, count = np.empty((side + 2, side + 2), np.float32), np.empty((side, side), np.float32), side * side
    for point in range(len(starts)):
        if not _cut(before, starts[point, 0], starts[point, 1], old):
            continue
        x, y = guesses[point, 0], guesses[point, 1]
        for _ in range(_STEPS):
            if not _cut(after, x, y, new):
                variances[point] = np.inf
                break
            xx = xy = yy = xe = ye = ee = sum_x = sum_y = sum_e = 0.0
            for i in range(side):
                for j in range(side):
                    dx, dy = (old[i + 1, j + 2] - old[i + 1, j]) / 2, (old[i + 2, j + 1] - old[i, j + 1]) / 2
                    e = old[i + 1, j + 1] - new[i, j]
                    xx, xy, yy, xe, ye, ee = (
                        xx + dx * dx,
                        xy + dx * dy,
                        yy + dy * dy,
                        xe + dx * e,
                        ye + dy * e,
                        ee + e * e,
                    )
                    sum_x, sum_y, sum_e = sum_x + dx, sum_y + dy, sum_e + e
            # Without their means, so that a change of exposure is no motion.
            xx, xy, yy = xx - sum_x * sum_x / count, xy - sum_x * sum_y / count, yy - sum_y * sum_y / count
            xe, ye, ee = xe - sum_x * sum_e / count, ye - sum_y * sum_e / count, ee - sum_e * sum_e / count
            noise = _PIXELS_ALIKE * (ee / count + _LEAST_NOISE**2)
            hold = noise / _PRIOR**2
            xx, yy = xx + hold, yy + hold
            xe, ye = xe + hold * (guesses[point, 0] - x), ye + hold * (guesses[point, 1] - y)
            determinant = xx * yy - xy * xy
            step_x, step_y = (yy * xe - xy * ye) / determinant, (xx * ye - xy * xe) / determinant
            x, y = x + step_x, y + step_y
            variances[point, 0], variances[point, 1] = noise * yy / determinant, noise * xx / determinant
            if abs(step_x) + abs(step_y) < 0.01:
                break
        ends[point, 0], ends[point, 1] = x, y
    return ends, variances


@njit(cache=True, fastmath=True, nogil=True)
def _cut(image: Floats, x: float, y: float, patch: Floats) -> bool:
    """Fill the patch from around a point, unless it would leave the image."""
    side = len(patch)
    x, y = x - side / 2, y - side / 2
    if not (0 <= x < image.shape[1] - side - 1 and 0 <= y < image.shape[0] - side - 1):
        return False
    left, top = int(x), int(y)
    u, v = np.float32(x - left), np.float32(y - top)
    for i in range(side):
        upper, lower = image[top + i, left:], image[top + i + 1, left:]
        for j in range(side):
            a, b = upper[j] + u * (upper[j + 1] - upper[j]), lower[j] + u * (lower[j + 1] - lower[j])
            patch[i, j] = a + v * (b - a)
    return True
