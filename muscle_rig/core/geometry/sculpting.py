"""A solid that is symmetric about x = 0, made by adding and carving smooth strokes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter

from ..arrays import Floats
from .patches import resampled
from .surface import Surface
from .surface_nets import surface_nets

_FAR = 100.0
_BALL_STEP = 0.35  # of a stroke's least radius: how far apart its balls are
_POLISH = 0.6  # cells: hides the scallops between balls


@dataclass(frozen=True)
class Stroke:
    balls: Floats  # (A, B, 4): centres and radii, which a spline joins into a rod or a plate
    stretch: Floats  # (3,): makes each ball an ellipsoid
    blend: float  # the width of the fillet with what is there already
    carves: bool


def sculpt(strokes: Sequence[Stroke], spacing: float) -> Surface:
    """Later strokes work on earlier ones. Only what lies at x >= 0 counts."""
    bounds = np.array([_bounds(stroke, spacing) for stroke in strokes if not stroke.carves])
    origin = np.floor(bounds[:, 0].min(axis=0) / spacing) * spacing * (0, 1, 1)
    shape = np.ceil((bounds[:, 1].max(axis=0) - origin) / spacing).astype(int)
    half = np.full(shape, _FAR, np.float32)
    for stroke in strokes:
        low, high = np.ceil((_bounds(stroke, spacing) - origin) / spacing).astype(int).clip(0, shape)
        box = half[tuple(map(slice, low, high))]
        balls = _filled(stroke.balls) - np.r_[origin + low * spacing, 0]
        own = np.full(box.shape, _FAR, np.float32)
        _stamp(own, balls, stroke.stretch, spacing, _margin(stroke, spacing))
        box[:] = -_smooth_min(-box, own, stroke.blend) if stroke.carves else _smooth_min(box, own, stroke.blend)
    half = gaussian_filter(half.clip(-3 * spacing, 3 * spacing), _POLISH, mode="mirror")
    return surface_nets(np.concatenate([half[:0:-1], half]), origin - ((shape[0] - 1) * spacing, 0, 0), spacing)


def _margin(stroke: Stroke, spacing: float) -> float:
    return stroke.blend + 3 * spacing


def _bounds(stroke: Stroke, spacing: float) -> Floats:
    balls = _filled(stroke.balls)
    reaches = balls[:, 3:] * stroke.stretch + _margin(stroke, spacing)
    return np.array([(balls[:, :3] - reaches).min(axis=0), (balls[:, :3] + reaches).max(axis=0)])


def _filled(balls: Floats) -> Floats:
    lengths = [np.linalg.norm(np.diff(balls[..., :3], axis=axis), axis=-1).sum(axis=axis).max() for axis in (0, 1)]
    step = _BALL_STEP * balls[..., 3].min()
    return resampled(balls, tuple(int(np.ceil(length / step)) + 1 for length in lengths)).reshape(-1, 4)


def _smooth_min(first: Floats, second: Floats, width: float) -> Floats:
    return np.minimum(first, second) - (width - np.abs(first - second)).clip(0) ** 2 / (4 * width)


@njit(cache=True, fastmath=True)
def _stamp(values: Floats, balls: Floats, stretch: Floats, spacing: float, margin: float) -> None:
    """Lower the values to each ellipsoid's distance, to first order, as far as `margin` from it."""
    low, high = np.empty(3, np.int64), np.empty(3, np.int64)
    a, b, c = stretch[0] ** -2, stretch[1] ** -2, stretch[2] ** -2
    for ball in balls:
        for axis in range(3):
            reach = ball[3] * stretch[axis] + margin
            low[axis] = max(int((ball[axis] - reach) / spacing), 0)
            high[axis] = min(int((ball[axis] + reach) / spacing) + 1, values.shape[axis])
        for i in range(low[0], high[0]):
            for j in range(low[1], high[1]):
                x, y = a * (i * spacing - ball[0]) ** 2 + 1e-9, b * (j * spacing - ball[1]) ** 2
                for k in range(low[2], high[2]):
                    z = c * (k * spacing - ball[2]) ** 2
                    distance = (np.sqrt(x + y + z) - ball[3]) * np.sqrt((x + y + z) / (a * x + b * y + c * z))
                    values[i, j, k] = min(values[i, j, k], distance)
