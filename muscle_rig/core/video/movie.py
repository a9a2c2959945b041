"""A video file as a player shows it: upright, with square pixels, and each frame at its own time."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numba import njit

from ..arrays import Floats
from ..errors import RigError
from ..footage.squares import Square

MOST_SECONDS, MOST_PIXELS = 2 * 3600, 8192 * 8192
# Others, such as playlists, name further files or addresses to open.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,gif,mxf,dv,mp3,wav,aac,flac"
_SHORTEST_STEP = 1 / 100  # seconds: slow motion has more frames than a face needs
_REMEDY = "Choose a video of a face, such as a phone's .mov or .mp4."


class Still:
    """One frame. Its pixels count from the top left corner of the picture as it is shown."""

    def __init__(self, frame: Any, seconds: float, turn: Floats, aspect: float, converter: VideoReformatter) -> None:
        """turn: (2, 2), from the stored axes to those shown. aspect: the width of a stored pixel."""
        self.seconds, self.turn, self._frame, self._converter = seconds, turn, frame, converter
        self._stored_size = np.array([frame.width * aspect, frame.height])
        self.size = np.abs(turn @ self._stored_size)
        self._shrunk: dict[int, np.ndarray] = {}

    def cut(self, square: Square, size: int) -> Floats:
        """(size, size, 3), float32, sRGB."""
        return self._resampled(square.pixels(np.zeros(2)), square.edges / size, size, size)

    def whole(self, longest: int) -> tuple[Floats, float]:
        """Likewise all of it, with so many pixels along its longer side; and the size of those."""
        step = self.size.max() / longest
        width, height = np.maximum(np.rint(self.size / step), 1).astype(int).tolist()
        return self._resampled(np.zeros(2), step * np.eye(2), width, height), step

    def _resampled(self, corner: Floats, steps: Floats, width: int, height: int) -> Floats:
        factor = 2 ** int(np.log2(max(np.linalg.norm(steps[0]), 1)))
        if factor not in self._shrunk:
            across, down = (max(length // factor, 2) for length in (self._frame.width, self._frame.height))
            converted = self._converter.reformat(self._frame, across, down, "rgb24", interpolation="AREA")
            self._shrunk[factor] = np.ascontiguousarray(converted.to_ndarray())
        image = self._shrunk[factor]
        to_stored = self.turn * (image.shape[1::-1] / self._stored_size)
        origin = (corner - self.size / 2) @ to_stored + np.array(image.shape[1::-1]) / 2
        return _resampled(image, origin, steps @ to_stored, width, height)


class Movie:
    def __init__(self, path: Path, is_mirrored: bool = False) -> None:
        """is_mirrored: its right and left are to be swapped."""
        self.name, self._flip = path.name, np.diag([-1.0 if is_mirrored else 1.0, 1.0])
        self._converter, self.damaged = VideoReformatter(), 0
        if not path.is_file():
            raise RigError(f'There is no file "{path}". {_REMEDY}')
        try:
            self._file = av.open(f"file:{path}", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore")
        except (av.FFmpegError, OSError):
            raise RigError(f'"{path.name}" is not a video, or is damaged. {_REMEDY}') from None
        try:
            self._examine()
        except RigError:
            self.close()
            raise

    def _examine(self) -> None:
        covers = av.stream.Disposition.attached_pic
        streams = [own for own in self._file.streams.video if own.codec_context and not own.disposition & covers]
        if not streams:
            raise RigError(f'"{self.name}" holds no video. {_REMEDY}')
        self._stream = stream = streams[0]
        stream.thread_type = "AUTO"
        self.duration = (self._file.duration or 0) / av.time_base  # as the file claims; 0 if it does not
        if self.duration > MOST_SECONDS or stream.width * stream.height > MOST_PIXELS:
            raise RigError(
                f'"{self.name}" is longer than {MOST_SECONDS // 3600} hours, or has more than 8192 x 8192 pixels. '
                "Cut it, or scale it down."
            )
        self.rate = float(stream.guessed_rate or 25)
        self._aspect = float(stream.sample_aspect_ratio or 1)
        self._decoded = self._decode()
        if (first := next(self._decoded, None)) is None:
            raise RigError(f'No frame of "{self.name}" can be read. {_REMEDY}')
        self._first, self._start, self._turn = first, first.time or 0.0, self._flip @ _display_turn(first)
        self.opening = self._still(first, 0.0)
        # When the sound begins, after the first frame; None without any.
        self.sound_start = next(
            (float((own.start_time or 0) * own.time_base) - self._start for own in self._file.streams.audio), None
        )

    def close(self) -> None:
        self._file.close()

    def stills(self) -> Iterator[Still]:
        """Every frame, once and in order. Call it before any `near`."""
        yield self.opening
        latest, shift = 0.0, -self._start
        for frame in self._decoded:
            if frame.time is not None and frame.time + shift < latest - 1:  # two files were joined
                shift = latest + 1 / self.rate - frame.time
            seconds = latest + 1 / self.rate if frame.time is None else frame.time + shift
            if seconds > MOST_SECONDS:
                raise RigError(f'"{self.name}" is longer than {MOST_SECONDS // 3600} hours. Cut it.')
            if seconds > latest + _SHORTEST_STEP:
                yield self._still(frame, latest := seconds)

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
        with suppress(av.FFmpegError):
            self._file.seek(int((self._start + seconds) / self._stream.time_base), stream=self._stream)
        frame = next(self._decode(), None)
        return frame and self._still(frame, seconds if frame.time is None else frame.time - self._start)

    def _still(self, frame: Any, seconds: float) -> Still:
        return Still(frame, seconds, self._turn, self._aspect, self._converter)

    def _decode(self) -> Iterator[Any]:
        try:
            for packet in self._file.demux(self._stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.damaged += 1
        except av.FFmpegError:
            self.damaged += 1


def _display_turn(frame: Any) -> Floats:
    """A phone stores its sensor's rows, and a matrix that turns or mirrors them."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return np.eye(2)
    turn = np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2].T / 2**16
    return np.sign(turn) * (np.eye(2) if abs(turn[0, 0]) >= abs(turn[0, 1]) else 1 - np.eye(2))


@njit(cache=True, fastmath=True)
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
