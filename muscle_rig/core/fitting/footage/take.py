"""Fitting many frames. They are fetched and handed back one by one, so memory does not grow and none is lost."""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Floats
from ...errors import RigError
from ...geometry.alignment import similarity, transformed
from ...progress import Progress, Steps
from ..controls import ControlMap, Controls, DerivativesAt, PoseAt
from ..smoothing import smoothed
from .frame import Frame
from .tracking import Fitted, Tracker
from .view import HEAD_SPANS, PIVOT

Fetch = Callable[[int], tuple[Frame, Controls] | None]  # None if the frame cannot be read
Keep = Callable[[int, Fitted], None]
Skip = Callable[[int, str], None]


def outward(frames: range, origin: int) -> list[int]:
    """From the frame nearest to the origin to the last, then from there back to the first."""
    return [frame for frame in frames if frame >= origin] + [frame for frame in frames[::-1] if frame < origin]


def fit_frames(
    tracker: Tracker, frames: list[int], fetch: Fetch, pose: PoseAt, derivatives: DerivativesAt, keep: Keep, skip: Skip
) -> Steps[int]:
    """Returns how many were fitted."""
    started, count = 0.0, 0
    for done, number in enumerate(frames):
        # The first frame also compiles, so it says nothing about the rest.
        started = started if done > 1 else time.monotonic()
        left = (time.monotonic() - started) * (len(frames) - done) / max(done - 1, 1)
        yield Progress(done / len(frames), f"Fitting frame {number}" + (f", {_spoken(left)} left" if done > 1 else ""))
        if fetched := fetch(number):
            try:
                fitted = tracker.fit(fetched[0], ControlMap(fetched[1], pose, derivatives))
            except RigError as error:
                skip(number, str(error))
            else:
                keep(number, fitted)
                count += 1
    return count


def smoothed_runs(
    frames: list[int], values: Floats, spans: Floats, width: float, shut: Sequence[object] = ()
) -> Floats:
    """Like `smoothed`, but never across a gap in the ascending frames.

    shut: as each frame's `Fitted` has it. Nor is a closure averaged with the frames around it, which would open it.
    """
    ends = np.diff(frames) > 1
    if shut:
        ends |= np.array([before != after for before, after in pairwise(shut)], bool)
    runs = np.split(values, np.flatnonzero(ends) + 1)
    return np.concatenate([smoothed(run, spans, width) for run in runs])


def smoothed_heads(frames: list[int], to_world: Floats, width: float) -> Floats:
    """to_world: (F, 4, 4), similarities from the canonical frame."""
    scales = np.cbrt(np.linalg.det(to_world[:, :3, :3]))
    quaternions = Rotation.from_matrix(to_world[:, :3, :3] / scales[:, None, None]).as_quat()
    quaternions[1:] *= np.cumprod(np.where((quaternions[1:] * quaternions[:-1]).sum(1) < 0, -1, 1))[:, None]
    pivots = np.array([transformed(matrix, PIVOT) for matrix in to_world])
    spans = np.r_[np.full(4, HEAD_SPANS[0] / 2), HEAD_SPANS[3:] * scales.mean()]
    rows = smoothed_runs(frames, np.c_[quaternions, pivots], spans, width)
    rotations = Rotation.from_quat(rows[:, :4]).as_matrix() * scales[:, None, None]
    return np.array([similarity(rotation, PIVOT, pivot) for rotation, pivot in zip(rotations, rows[:, 4:])])


def _spoken(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
