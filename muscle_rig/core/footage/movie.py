"""Any frame of a movie file, by its number, as Blender counts them: evenly in time from the first."""

from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import RigError
from .container import Container

_NEAR = 30  # frames: so few are decoded sooner than a seek is done
_KEPT_PIXELS = 30 * 1920 * 1080  # of the latest frames, since a fit also goes backwards


class Movie:
    """It keeps its place, so the next frame costs one decode."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._rewind()
        except StopIteration:
            raise self._damaged() from None
        self._start = self._kept[0].time
        self.rate, self.pixel_aspect = self._container.rate, self._container.pixel_aspect

    def pixels(self, number: int, upright: bool) -> NDArray[np.uint8]:
        """(height, width, 3), top row first. number: from 1. upright: turned as the file's metadata says."""
        try:
            if number < self._number(self._kept[0]) or number > self._number(self._kept[-1]) + _NEAR:
                self._go_before(number)
            while self._number(self._kept[-1]) <= number and (later := next(self._frames, None)) is not None:
                self._kept.append(later)
            frame = next(frame for frame in reversed(self._kept) if self._number(frame) <= number)
        except StopIteration:
            raise self._damaged() from None
        if self._container.damaged and self._number(frame) != number:
            raise self._damaged()
        return np.rot90(self._container.pixels(frame), upright * round(frame.rotation / 90)).astype(np.uint8)

    def _number(self, frame: Any) -> int:
        return 1 + round((frame.time - self._start) * self.rate)

    def _go_before(self, number: int) -> None:
        # An MPEG file has no index and times only some of its frames, so a seek loses count.
        lead = number if self._container.kind == "mpeg" else 0
        while lead < number - 1:
            self._container.seek(self._start + (number - 1 - lead) / self.rate)
            with suppress(StopIteration):
                self._read_on()
                if self._number(self._kept[0]) <= number:
                    return
            lead = 2 * lead + _NEAR  # a seek may land after its goal
        self._rewind()

    def _rewind(self) -> None:
        self._container = Container(self._path)
        self._read_on()

    def _read_on(self) -> None:
        self._frames = (frame for frame in self._container.frames() if frame.pts is not None)
        first = next(self._frames)
        self._kept = deque([first], 2 + _KEPT_PIXELS // (first.width * first.height))

    def _damaged(self) -> RigError:
        return RigError(f'The movie "{self._path.name}" is damaged, or has no picture. Replace that file.')
