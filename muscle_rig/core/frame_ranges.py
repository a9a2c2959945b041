"""Stretches of time, and frames in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints


class Intervals(NamedTuple):
    """Each holds its start but not its end. They may overlap, and be endless."""

    starts: Floats
    ends: Floats

    def holds(self, times: Floats | Ints) -> Bools:
        begun, ended = (np.searchsorted(np.sort(bounds), times, "right") for bounds in self)
        return np.greater(begun, ended)

    def widened(self, before: float, after: float) -> "Intervals":
        return Intervals(self.starts - before, self.ends + after)


def runs_of(frames: Sequence[int]) -> list[Ints]:
    """Ascending frames, split at their gaps."""
    return np.split(np.array(frames), np.flatnonzero(np.diff(frames) > 1) + 1) if frames else []


def describe_frames(frames: Sequence[int], most: int = 12) -> str:
    """Ascending frames as "1-3, 7"."""
    runs = runs_of(frames)
    words = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most]]
    rest = sum(map(len, runs[most:]))
    return ", ".join(words) + (f" and {rest} more" if rest else "")
