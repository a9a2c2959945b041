"""A video file as a player shows it: upright, with square pixels, and each frame at its own time."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import njit

from ..arrays import Floats
from ..errors import RigError
from ..footage.squares import Square

if TYPE_CHECKING:
    from ..footage.container import Container

MOST_SECONDS, MOST_PIXELS = 2 * 3600, 8192 * 8192
_PIXELS_PASSED = 40_000_000  # on the way from where a seek lands, which in a GIF is the start
_SHORTEST_STEP = 1 / 100  # seconds: slow motion has more frames than a face needs


class Still:
    """One frame. Its pixels count from the top left corner of the picture as it is shown."""

    def __init__(self, frame: Any, seconds: float, turn: Floats, file: "Container") -> None:
        """turn: (2, 2), from the stored axes to those shown."""
        self.seconds, self.turn, self._frame, self._file = seconds, turn, frame, file
        self._stored_size = np.array([frame.width * file.pixel_aspect, frame.height])
        self.size = np.abs(turn @ self._stored_size)
        self._shrunk: dict[int, np.ndarray] = {}
        self.factor = 0  # by which it was last wanted shrunk

    def turned(self, quarters: int) -> "Still":
        return Still(self._frame, self.seconds, _quarter_turns(quarters) @ self.turn, self._file)

    def cut(self, square: Square, size: int) -> Floats:
        """(size, size, 3), float32, sRGB."""
        return self._resampled(square.pixels(np.zeros(2)), square.edges / size, size, size)

    def whole(self, longest: int) -> tuple[Floats, float]:
        """Likewise all of it, with so many pixels along its longer side; and the size of those."""
        step = self.size.max() / longest
        width, height = np.maximum(np.rint(self.size / step), 1).astype(int).tolist()
        return self._resampled(np.zeros(2), step * np.eye(2), width, height), step

    def shrunk_by(self, factor: int) -> np.ndarray:
        if factor not in self._shrunk:
            self._shrunk[factor] = self._file.pixels(self._frame, factor)
        return self._shrunk[factor]

    def _resampled(self, corner: Floats, steps: Floats, width: int, height: int) -> Floats:
        self.factor = 2 ** int(np.log2(np.linalg.norm(steps[0]).clip(1)))
        image = self.shrunk_by(self.factor)
        to_stored = self.turn * (image.shape[1::-1] / self._stored_size)
        origin = (corner - self.size / 2) @ to_stored + np.array(image.shape[1::-1]) / 2
        return _resampled(image, origin, steps @ to_stored, width, height)


class Movie:
    def __init__(self, path: Path, is_mirrored: bool = False, quarters: int = 0) -> None:
        """is_mirrored: its right and left are to be swapped. quarters: it is then turned so far, clockwise."""
        from ..footage.container import REMEDY, Container

        self.name, self.file = path.name, Container(path)
        if self.file.duration > MOST_SECONDS or self.file.pixel_count > MOST_PIXELS:
            self.close()
            raise RigError(
                f'"{self.name}" is longer than {MOST_SECONDS // 3600} hours, or has more than 8192 x 8192 pixels. '
                "Cut it, or scale it down."
            )
        self._decoded = self.file.frames()
        if (first := next(self._decoded, None)) is None:
            self.close()
            raise RigError(f'No frame of "{self.name}" can be read. {REMEDY}')
        self.start, self.asked_turn = first.time or 0.0, _display_turn(first)
        self._turn = _quarter_turns(quarters) @ np.diag([-1.0 if is_mirrored else 1.0, 1.0]) @ self.asked_turn
        self.opening = self._still(first, 0.0)

    def close(self) -> None:
        self.file.close()

    def stills(self) -> Iterator[Still]:
        """Every frame, once and in order. Call it before any `near`."""
        yield self.opening
        latest, shift = 0.0, -self.start
        for frame in self._decoded:
            if frame.time is not None and frame.time + shift < latest - 1:  # two files were joined
                shift = latest + 1 / self.file.rate - frame.time
            seconds = latest + 1 / self.file.rate if frame.time is None else frame.time + shift
            if seconds > MOST_SECONDS:
                raise RigError(f'"{self.name}" is longer than {MOST_SECONDS // 3600} hours. Cut it.')
            if seconds > latest + _SHORTEST_STEP:
                yield self._still(frame, latest := seconds)

    def stills_ahead(self) -> Generator[Still, None, None]:
        """Likewise, while another thread decodes the next and shrinks it. Close this before the movie."""
        stills = self.stills()

        def prepared(factor: int) -> Still | None:
            if (still := next(stills, None)) and factor:
                still.shrunk_by(factor)
            return still

        with ThreadPoolExecutor(1) as pool:
            coming, factor = pool.submit(prepared, 0), 0
            while still := coming.result():
                coming = pool.submit(prepared, factor)
                yield still
                factor = still.factor

    def stills_at(self, times: list[float]) -> Iterator[Still]:
        """The frame that is nearest to each of these ascending times."""
        stills = self.stills()
        nearest, later = next(stills), next(stills, None)
        for seconds in times:
            while later and abs(later.seconds - seconds) <= abs(nearest.seconds - seconds):
                nearest, later = later, next(stills, None)
            yield nearest

    def near(self, seconds: float) -> Still | None:
        """A frame that is quick to reach, at about that time."""
        self.file.seek(self.start + seconds)
        frame = None
        for frame in islice(self.file.frames(), 1 + _PIXELS_PASSED // max(self.file.pixel_count, 1)):
            if frame.time is None or frame.time >= self.start + seconds:
                break
        return frame and self._still(frame, seconds if frame.time is None else frame.time - self.start)

    def _still(self, frame: Any, seconds: float) -> Still:
        return Still(frame, seconds, self._turn, self.file)


def _quarter_turns(count: int) -> Floats:
    return np.linalg.matrix_power(np.array([(0.0, -1), (1, 0)]), count % 4)


def _display_turn(frame: Any) -> Floats:
    """A phone stores its sensor's rows, and a matrix that turns or mirrors them."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return np.eye(2)
    turn = np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2].T / 2**16
    return np.sign(turn) * (np.eye(2) if abs(turn[0, 0]) >= abs(turn[0, 1]) else 1 - np.eye(2))


@njit(cache=True, fastmath=True, nogil=True)
def _resampled(image: np.ndarray, corner: Floats, steps: Floats, width: int, height: int) -> Floats:
    """Bilinear, from bytes. steps: (2, 2), to the next column and the next row. The image's edge goes on for ever."""
    colours, last_x, last_y = np.empty((height, width, 3), np.float32), image.shape[1] - 1.001, image.shape[0] - 1.001
    for row in range(height):
        for column in range(width):
            x = min(max(corner[0] + (column + 0.5) * steps[0, 0] + (row + 0.5) * steps[1, 0] - 0.5, 0.0), last_x)
            y = min(max(corner[1] + (column + 0.5) * steps[0, 1] + (row + 0.5) * steps[1, 1] - 0.5, 0.0), last_y)
            left, top = int(x), int(y)
            x, y = x - left, y - top
            for channel in range(3):
                upper = (1 - x) * image[top, left, channel] + x * image[top, left + 1, channel]
                lower = (1 - x) * image[top + 1, left, channel] + x * image[top + 1, left + 1, channel]
                colours[row, column, channel] = ((1 - y) * upper + y * lower) / 255
    return colours
