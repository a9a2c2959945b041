"""Audio2Face's blend shape export: `facsNames`, and a row of `weightMat` for each frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...errors import RigError
from ..take import Take, check_length
from ..timing import number_in, unstated_rate

_FASTEST = 1000  # frames a second


def read(file_name: str, document: Mapping[str, Any], fps: float, rate: float) -> Take:
    names, rows = document.get("facsNames"), document["weightMat"]
    if not isinstance(names, list) or not names or not all(isinstance(name, str) for name in names):
        raise RigError('Its "facsNames" are not a list of names. Export it again.')
    if not isinstance(rows, list) or not rows:
        raise RigError('Its "weightMat" has no frames. Export it again.')
    values = np.array([_weights(row, frame, len(names)) for frame, row in enumerate(rows, 1)])
    for frame, column in np.argwhere(~np.isfinite(values))[:1]:
        raise RigError(f'Frame {frame + 1} has no number for "{names[column][:30]}". Export it again.')
    stated = document.get("exportFps")
    rate, doubts = unstated_rate(fps, rate) if stated is None else (number_in(str(stated)), [])
    if not 0 < rate <= _FASTEST:
        raise RigError(f'Its "exportFps" is {str(stated)[:30]}. Make that a number above 0 and up to {_FASTEST}.')
    check_length((len(rows) - 1) / rate, fps)
    seconds = np.arange(len(rows)) / rate
    return Take(file_name, names, seconds, values, float(seconds[-1]), {}, doubts, "audio2face")


def _weights(row: Any, frame: int, count: int) -> list[float]:
    if not isinstance(row, list) or len(row) != count:
        raise RigError(
            f'Frame {frame} of "weightMat" does not have a weight for each of {count} names. Export it again.'
        )
    return [weight if isinstance(weight, float) else number_in(str(weight)) for weight in row]
