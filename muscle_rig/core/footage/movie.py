"""Any frame of a movie file, by its number, as Blender counts them: evenly in time from the first."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from ..errors import RigError

_NEAR = 30  # frames: so few are decoded sooner than a seek is done
_KEPT_PIXELS = 30 * 1920 * 1080  # of the latest frames, since a fit also goes backwards


class Movie:
    """It keeps its place, so the next frame costs one decode."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._rewind()
        except (av.FFmpegError, IndexError, StopIteration):
            raise self._damaged() from None
        self._start = self._kept[0].time
        self.rate = float(self._stream.guessed_rate or 1)
        self.pixel_aspect = float(self._stream.sample_aspect_ratio or 1)

    def pixels(self, number: int, upright: bool) -> NDArray[np.uint8]:
        """(height, width, 3), top row first. number: from 1. upright: turned as the file's metadata says."""
        try:
            if number < self._number(self._kept[0]) or number > self._number(self._kept[-1]) + _NEAR:
                self._go_before(number)
            while self._number(self._kept[-1]) <= number and (later := next(self._frames, None)) is not None:
                self._kept.append(later)
            frame = next(frame for frame in reversed(self._kept) if self._number(frame) <= number)
            pixels = frame.to_ndarray(format="rgb24")
        except (av.FFmpegError, StopIteration):
            raise self._damaged() from None
        return np.rot90(pixels, upright * round(frame.rotation / 90)).astype(np.uint8)

    def _number(self, frame: av.VideoFrame) -> int:
        return 1 + round((frame.time - self._start) * self.rate)

    def _go_before(self, number: int) -> None:
        # An MPEG file has no index and times only some of its frames, so a seek loses count.
        lead = number if self._container.format.name == "mpeg" else 0
        while lead < number - 1:
            self._container.seek(round((self._start + (number - 1 - lead) / self.rate) * av.time_base))
            with suppress(StopIteration):
                self._read_on()
                if self._number(self._kept[0]) <= number:
                    return
            lead = 2 * lead + _NEAR  # a seek may land after its goal
        self._rewind()

    def _rewind(self) -> None:
        self._container = av.open(str(self._path))
        self._stream = self._container.streams.video[0]
        self._read_on()

    def _read_on(self) -> None:
        self._frames = self._decoded()
        first = next(self._frames)
        self._kept = deque([first], 2 + _KEPT_PIXELS // (first.width * first.height))

    def _decoded(self) -> Iterator[av.VideoFrame]:
        first = None
        for count, frame in enumerate(frame for frame in self._container.decode(self._stream) if frame.pts is not None):
            if self._container.format.name == "avi":  # it stores no times, so FFmpeg gives them in the wrong order
                first = frame.pts if first is None else first
                frame.pts = (first or 0) + count
            yield frame

    def _damaged(self) -> RigError:
        return RigError(f'The movie "{self._path.name}" is damaged, or has no picture. Replace that file.')
