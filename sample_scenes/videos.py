"""Write and read whole video files."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

_TICK = Fraction(1, 600)
_QUICK = {"libx264": {"preset": "veryfast"}, "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"}}


def write_video(
    path: Path, pictures: Iterable[Any], times: Iterable[float], codec: str = "libx264", **display: Any
) -> Path:
    """display: `degrees` and `hflip`, by which a player is to turn and mirror the pictures."""
    with av.open(str(path), "w") as file:
        stream: Any = file.add_stream(codec, 25, _QUICK.get(codec))
        if codec in _QUICK:
            stream.codec_context.time_base = _TICK
        if display:
            stream.set_display_rotation(**display)
        for number, (picture, seconds) in enumerate(zip(pictures, times)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture, np.uint8), "rgb24")
            frame.pts, frame.time_base = round(seconds / _TICK), _TICK
            if not number:
                stream.width, stream.height = frame.width, frame.height
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def read_video(path: Path) -> np.ndarray:
    """(F, H, W, 3), as stored."""
    with av.open(str(path)) as file:
        return np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])
