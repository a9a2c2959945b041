"""A video file, opened by FFmpeg. Import this late, and only in a worker: FFmpeg stays out of Blender."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ..errors import RigError
from ..files import check_readable

try:
    import av
    from av.video.reformatter import VideoReformatter
except ModuleNotFoundError:
    raise RigError("This install has no PyAV, which reads videos. On Windows on Arm, use the x64 Blender.") from None

REMEDY = "Choose a video, such as a phone's .mov or .mp4."
# Others, such as playlists, name further files or addresses to open.
_KINDS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,gif,mxf,dv,h264,hevc,m4v,rm,mp3,wav,aac,flac"


class Container:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise RigError(f'There is no file "{path}". {REMEDY}')
        check_readable(path)
        try:  # given `options`, the PyAV of the macOS zips crashes on an MPEG file
            only = {"format_whitelist": _KINDS}
            self._file = av.open(f"file:{path}", container_options=only, metadata_errors="ignore")
        except (av.FFmpegError, OSError):
            raise RigError(f'"{path.name}" is a still, is damaged, or is not a video. {REMEDY}') from None
        covers = av.stream.Disposition.attached_pic
        streams = [own for own in self._file.streams.video if own.codec_context and not own.disposition & covers]
        if not streams:
            self.close()
            raise RigError(f'"{path.name}" holds no video. {REMEDY}')
        self._stream, self._converter, self._converting = streams[0], VideoReformatter(), Lock()
        self._stream.thread_type = "AUTO"
        self.kind, self.pixel_count = self._file.format.name, self._stream.width * self._stream.height
        self.rate = float(self._stream.guessed_rate or 25)
        self.pixel_aspect = float(self._stream.sample_aspect_ratio or 1)
        self.duration = (self._file.duration or 0) / av.time_base  # as the file claims; 0 if it does not
        sounds = self._file.streams.audio
        self.sound_start = float((sounds[0].start_time or 0) * (sounds[0].time_base or 0)) if sounds else None
        self.damaged = 0  # packets, so far

    def close(self) -> None:
        self._file.close()

    def seek(self, seconds: float) -> None:
        """To a frame near that time, if it can. Call `frames` anew afterwards."""
        with suppress(av.FFmpegError):
            self._file.seek(round(seconds * av.time_base))

    def frames(self) -> Iterator[Any]:
        """From here on, in the order in which they are shown."""
        first = None
        for count, frame in enumerate(self._decoded()):
            if self.kind == "avi":  # it stores no times, so FFmpeg gives them in the wrong order
                first = frame.pts if first is None else first
                frame.pts = (first or 0) + count
            yield frame

    def pixels(self, frame: Any, shrinking: int = 1) -> np.ndarray:
        """As stored, (height, width, 3), in bytes."""
        width, height = (max(length // shrinking, 2) for length in (frame.width, frame.height))
        with self._converting:
            converted = self._converter.reformat(frame, width, height, "rgb24", interpolation="AREA")
        return np.ascontiguousarray(converted.to_ndarray())

    def _decoded(self) -> Iterator[Any]:
        try:
            for packet in self._file.demux(self._stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.damaged += 1
        except av.FFmpegError:
            self.damaged += 1
