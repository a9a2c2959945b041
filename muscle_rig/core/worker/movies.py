"""A movie's frames from a worker, so that FFmpeg stays out of Blender."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from queue import Empty
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import RigError
from ..progress import Progress, Steps
from .calls import Mailbox
from .process import in_worker

_IDLE_SECONDS = 20.0  # after which the worker ends, and lets go of the file


class Wanted(NamedTuple):
    number: int
    upright: bool


class Answer(NamedTuple):
    rate: float
    pixel_aspect: float
    pixels: NDArray[np.uint8] | None
    refusal: str  # of a damaged frame; the worker goes on


def serve_frames(
    path: str, idle_seconds: float, orders: Mailbox[Wanted | None], answer: Callable[[Answer], None]
) -> Steps[bool]:
    from ..footage.movie import Movie

    yield Progress(0.0, "Opening the movie")
    movie = Movie(Path(path))
    with suppress(Empty):
        while True:
            wanted = orders.receive(timeout=idle_seconds)
            try:
                pixels, refusal = movie.pixels(*wanted) if wanted else None, ""
            except RigError as error:
                pixels, refusal = None, str(error)
            answer(Answer(movie.rate, movie.pixel_aspect, pixels, refusal))
    return True


class MovieReader:
    """Like a `Movie`. A worker that has ended, for whatever reason, is followed by another."""

    def __init__(self, path: Path) -> None:
        self._path, self._orders, self._answers = path, Mailbox[Wanted | None](), list[Answer]()
        self._steps: Steps[bool] | None = None
        self.rate, self.pixel_aspect, *_ = self._ask(None)

    def pixels(self, number: int, upright: bool) -> NDArray[np.uint8]:
        answer = self._ask(Wanted(number, upright))
        if answer.pixels is None:
            raise RigError(answer.refusal)
        return answer.pixels

    def _ask(self, wanted: Wanted | None) -> Answer:
        while not self._answers:
            # It is kept only once it has answered, so that no late answer is taken for that of the next order.
            steps, self._steps = self._steps or self._started(), None
            self._orders.send(wanted)
            for _ in steps:
                if self._answers:
                    self._steps = steps
                    break
        return self._answers.pop()

    def _started(self) -> Steps[bool]:
        steps = in_worker(serve_frames, str(self._path), _IDLE_SECONDS, self._orders, self._answers.append, waits=True)
        next(steps)
        return steps


def reader_of(path: Path) -> MovieReader:
    """The last one is kept while its file stays the same, because the overlay asks anew for every frame."""
    return _reader(path, path.is_file() and (path.stat().st_mtime_ns, path.stat().st_size))


@lru_cache(maxsize=1)
def _reader(path: Path, edition: object) -> MovieReader:
    return MovieReader(path)
