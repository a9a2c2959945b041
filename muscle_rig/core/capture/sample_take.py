"""A few seconds of acting that show what flesh does: speech, a frown, raised brows, a shake, a smile and a finger."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from ..arrays import Floats

SECONDS = 6.0
TELLING = 5.0  # the moment that differs most from the plain keys, in seconds

# By the second. A gesture that a moment does not name is 0 there.
_MOMENTS: dict[float, dict[str, float]] = {
    0.0: {},
    0.1: {"press": 0.7},
    0.3: {"open": 0.42, "smile": 0.1},
    0.45: {"press": 0.8},
    0.65: {"open": 0.15, "pucker": 0.9},
    0.8: {"press": 0.5, "pucker": 0.3},
    1.0: {"open": 0.3, "smile": 0.4},
    1.2: {"press": 0.4},
    1.45: {"frown": 1, "press": 0.3},
    2.0: {"frown": 1, "press": 0.3},
    2.15: {"blink": 0.9},
    2.35: {"raise": 1, "open": 0.15},
    2.85: {"raise": 1, "open": 0.15},
    3.05: {"blink": 0.9, "open": 0.12},
    3.75: {"blink": 0.9, "open": 0.12},
    3.95: {},
    4.2: {"smile": 1, "open": 0.08},
    4.6: {"smile": 1, "open": 0.08},
    4.9: {"smile": 0.3, "raise": 1},
    5.45: {"smile": 0.3, "raise": 1},
    5.85: {},
    SECONDS: {},
}
_SHAKE = 3.0, 3.75  # seconds
_SHAKE_HERTZ, _SHAKE_DEGREES = 4, 20
# By the second: how far the fingertip is above the skin, and how far up the cheek; in mm.
_FINGER = {0: (30, -330), 4.2: (30, -330), 4.65: (25, -5), 4.9: (-10, 0), 5.0: (-10, 0), 5.35: (-9, 10), 5.55: (25, 5)}
_FINGER |= {SECONDS: _FINGER[0]}


@dataclass(frozen=True)
class SampleTake:
    gestures: dict[str, Floats]  # how much of each, (F,)
    head: Floats  # its rotations, canonical, (F, 3, 3)
    finger: Floats  # (F, 2), as in _FINGER


def sample_take(fps: float) -> SampleTake:
    times = np.arange(max(round(SECONDS * fps), 2)) / fps
    names = sorted({name for moment in _MOMENTS.values() for name in moment})
    gestures = {name: _eased({at: own.get(name, 0) for at, own in _MOMENTS.items()}, times) for name in names}
    start, end = _SHAKE
    swell = ((times - start) / 0.15).clip(0, 1) * (times < end)
    yaw = _SHAKE_DEGREES * swell * np.sin(2 * np.pi * _SHAKE_HERTZ * (times - start))
    head = Rotation.from_rotvec(np.outer(yaw, (0, 0, 1)), degrees=True).as_matrix()
    return SampleTake(gestures, head, _eased(_FINGER, times))


def _eased(values: Mapping[float, object], times: Floats) -> Floats:
    return PchipInterpolator(list(values), list(values.values()))(times.clip(0, SECONDS))
