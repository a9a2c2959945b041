"""The frames of a still, an image sequence or a movie: which one a scene frame shows, and its linear colours."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, MovieClip

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.files import check_readable
from ...core.worker.movies import MovieReader, reader_of

MOST_PIXELS = 8192 * 8192
_WORKING_SPACE = "Linear Rec.709"
TURNS_MOVIES = bpy.app.version >= (4, 4)  # Blender then shows a movie turned as its metadata says
_NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)")


class Footage:
    def __init__(self, source: Image | MovieClip, image_user: Any) -> None:
        self.source = source
        self._timing = source if isinstance(source, MovieClip) else image_user
        self._numbered = _NUMBERED.fullmatch(self.path.stem) if source.source == "SEQUENCE" else None
        self.is_still = source.source != "MOVIE" and not self._numbered

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.source.filepath, library=self.source.library))

    @cached_property
    def movie(self) -> MovieReader:
        return reader_of(self.path)

    @property
    def delay(self) -> int:
        """A scene frame minus the frame of the footage that it shows."""
        return 0 if self.is_still else self.first_frame - 1 - self._timing.frame_offset

    @property
    def first_frame(self) -> int:
        return self._timing.frame_start

    def size(self, frame: int) -> tuple[int, int]:
        if self.is_still or self.source.source == "MOVIE":
            return self._checked_size(self.source, frame, self.path)
        path = self._file(frame)
        with self._loaded(path, frame) as image:
            return self._checked_size(image, frame, path)

    def colours(self, frame: int) -> Floats:
        """(height, width, 3), float32, linear, top row first."""
        if self.source.source == "MOVIE":
            return self._movie_colours(frame)
        if self.is_still and isinstance(self.source, Image):
            self.size(frame)
            return _linear(self.source)
        path = self._file(frame)
        with self._loaded(path, frame) as image:
            self._checked_size(image, frame, path)
            return _linear(image)

    def _number(self, frame: int) -> int:
        """The frame of the footage, from 1; for an image sequence, the number in the file's name."""
        if isinstance(self.source, MovieClip):
            return frame - self.delay
        first, count = self._timing.frame_start, self._timing.frame_duration
        if self._timing.use_cyclic and count:
            return (frame - first) % count + first - self.delay
        if not first <= frame < first + count:
            raise RigError(
                f"The plate does not reach frame {frame}: it has {count} frames, from frame {first}. "
                "Set Frames and Start of the camera's background image, or choose other frames."
            )
        return frame - self.delay

    def _file(self, frame: int) -> Path:
        if not self._numbered:
            return self.path
        head, digits, tail = self._numbered.groups()
        number = self._number(frame) + (int(digits) - 1 if isinstance(self.source, MovieClip) else 0)
        return self.path.with_stem(f"{head}{number:0{len(digits)}}{tail}")

    @contextmanager
    def _loaded(self, path: Path, frame: int) -> Iterator[Image]:
        try:
            image = bpy.data.images.load(str(path))
        except RuntimeError:
            raise _unreadable(path, frame) from None
        try:
            image.colorspace_settings.name = self.source.colorspace_settings.name
            image.alpha_mode = "CHANNEL_PACKED"
            yield image
        finally:
            bpy.data.images.remove(image)

    def _checked_size(self, source: Image | MovieClip, frame: int, path: Path) -> tuple[int, int]:
        width, height = source.size
        if not width * height:
            raise _unreadable(path, frame)
        if width * height > MOST_PIXELS:
            raise RigError(f"Frame {frame} of the plate has more than 8192 x 8192 pixels. Scale the footage down.")
        return width, height

    def _movie_colours(self, frame: int) -> Floats:
        """Blender gives Python a movie's frames only through the sequencer, which misses the first of an MPEG file."""
        self.size(frame)
        number, count = self._number(frame), self.source.frame_duration
        if not 1 <= number <= count:
            raise RigError(
                f"The plate does not reach frame {frame}: its movie covers frames {1 + self.delay} to "
                f"{count + self.delay}. Choose frames among those."
            )
        pixels = self.movie.pixels(number, upright=TURNS_MOVIES)
        height, width, _ = pixels.shape
        image = bpy.data.images.new(".Muscle Rig plate", width, height)
        try:
            image.colorspace_settings.name = self.source.colorspace_settings.name
            opaque = np.ones((height, width, 4), np.float32)
            opaque[..., :3] = pixels[::-1] / np.float32(255)
            image.pixels.foreach_set(opaque.ravel())
            return _linear(image)
        finally:
            bpy.data.images.remove(image)


def _linear(image: Image) -> Floats:
    if image.is_float or image.colorspace_settings.is_data or image.colorspace_settings.name == _WORKING_SPACE:
        return _pixels(image)
    # Blender makes bytes linear, from any colour space, as it writes them to an OpenEXR file.
    with tempfile.TemporaryDirectory(prefix="muscle_rig_") as folder, ExitStack() as cleanup:
        scene, path = bpy.data.scenes.new(".Muscle Rig plate"), Path(folder) / "frame.exr"
        cleanup.callback(bpy.data.scenes.remove, scene)
        scene.render.image_settings.file_format = "OPEN_EXR"
        scene.render.image_settings.exr_codec = "NONE"
        image.save_render(str(path), scene=scene)
        written = bpy.data.images.load(str(path))
        cleanup.callback(bpy.data.images.remove, written)
        return _pixels(written)


def _pixels(image: Image) -> Floats:
    values = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    colours = np.broadcast_to(values[::-1, :, :3], (*values.shape[:2], 3))
    return np.nan_to_num(colours, posinf=0, neginf=0)


def _unreadable(path: Path, frame: int) -> RigError:
    if path.exists():
        check_readable(path)
        return RigError(f'Frame {frame} of the plate, "{path.name}", is damaged or is no picture. Replace that file.')
    return RigError(f'Frame {frame} of the plate, "{path.name}", is missing. Restore it, or choose other frames.')
