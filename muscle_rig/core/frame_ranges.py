"""Frames in words."""

from collections.abc import Sequence

import numpy as np


def describe_frames(frames: Sequence[int], most: int = 12) -> str:
    """Ascending frames as "1-3, 7"."""
    runs = np.split(np.array(frames), np.flatnonzero(np.diff(frames) > 1) + 1) if frames else []
    words = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most]]
    rest = sum(map(len, runs[most:]))
    return ", ".join(words) + (f" and {rest} more" if rest else "")
