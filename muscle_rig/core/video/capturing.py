"""The long jobs of a capture. What is seen of each frame waits in a temporary file, so memory does not grow."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..face.survey import Survey
from ..footage.landmark_model import ExpressionModel, LandmarkModel
from ..progress import Progress, Steps, within
from ..threads import one_blas_thread
from .actor import Actor, learn_actor
from .character import read_character
from .evidence import hidden_regions
from .following import OBSERVATION, observations, upright_quarters
from .heads import MIDDLE, aligned
from .movie import Movie
from .regions import covered
from .retiming import Performance, Track, retimed
from .solving import Solver
from .steadying import steadied

_SAMPLE = 400  # frames that the actor is learnt from
_BLOCK, _OVERLAP = 240, 60  # frames that are solved together, and those on each side that only inform them


@dataclass(frozen=True)
class Job:
    video: str
    model: str
    is_mirrored: bool
    quarters: int = 0  # of a turn, clockwise, that set the face upright
    needs_worker: ClassVar[bool] = True

    def open(self) -> closing[Movie]:
        return closing(Movie(Path(self.video), self.is_mirrored, self.quarters))


@dataclass(frozen=True)
class Facts:
    """Of the file."""

    duration: float
    rate: float
    size: Floats  # (2,), as it is shown
    turn: Floats  # (2, 2), from the stored axes to those
    asked_turn: Floats  # the part of that which the file asks for
    quarters: int  # as in `Job`
    sound_start: float | None  # after the first frame; None without sound


def examine(job: Job) -> Steps[Facts]:
    """Refuses what cannot be captured, before the character is looked at."""
    yield Progress(0.0, "Looking for a face")
    with job.open() as movie:
        ExpressionModel(Path(job.model))
        quarters = upright_quarters(movie, LandmarkModel(Path(job.model)))
        file, still = movie.file, movie.opening.turned(quarters)
        delay = None if file.sound_start is None else file.sound_start - movie.start
        return Facts(file.duration, file.rate, still.size, still.turn, movie.asked_turn, quarters, delay)


def capture(
    job: Job, survey: Survey, limits: dict[str, tuple[float, float]], strength: float, fps: float
) -> Steps[Performance]:
    """limits: of the keys that may be used. fps: the scene's."""
    yield Progress(0.0, "Reading the keys")
    model = ExpressionModel(Path(job.model))
    character = read_character(survey, model.average_face, limits)
    if not character.key_names:
        raise RigError(
            "No key has an ARKit name, or moves the mouth, brows or eyes. Give the face keys under Transfer."
        )
    with tempfile.TemporaryFile() as spool, job.open() as movie, one_blas_thread():
        times, count = yield from within(0, 0.75, watch(movie, LandmarkModel(Path(job.model)), spool))
        rows = np.unique(np.linspace(0, count - 1, _SAMPLE).astype(int))
        sample = np.concatenate([_read(spool, row, row + 1) for row in rows])
        actor = learn_actor(sample, model)
        solver, tracks = Solver(character, actor, model.average_face, strength), []
        rate = 1 / np.median(np.diff(times)) if len(times) > 1 else movie.file.rate
        for start in range(0, count, _BLOCK):
            yield Progress(0.75 + 0.25 * start / count, "Fitting the keys")
            first = max(start - _OVERLAP, 0)
            runs = _runs(_read(spool, first, start + _BLOCK + _OVERLAP))
            track = Track.joined([follow(run, actor, solver, model, rate) for run in runs])
            tracks.append(Track(*(own[start - first :][:_BLOCK].copy() for own in track)))
        doubts = tuple(_doubts(movie, sample, times[-1]))
    is_upper = character.upper_shapes(model.average_face)
    return retimed(Track.joined(tracks), times, character, is_upper, fps, actor.restful, doubts)


def watch(movie: Movie, model: LandmarkModel, spool: IO[bytes]) -> Steps[tuple[Floats, int]]:
    """Write the `OBSERVATION`s. Returns the times of all frames, and how many had a face."""
    times, count = [], 0
    with closing(movie.stills_ahead()) as stills:
        for still, observation in observations(stills, model):
            yield Progress(min(still.seconds / (movie.file.duration or np.inf), 1), "Watching the video")
            times.append(still.seconds)
            if observation is not None:
                try:
                    spool.write(observation.tobytes())
                except OSError as error:
                    raise RigError(
                        f"The temporary folder cannot be written: {error.strerror}. Make room there."
                    ) from None
                count += 1
    if not count:
        raise RigError(f'The face in "{movie.name}" could not be followed. Choose a sharper or brighter video.')
    return np.array(times), count


def follow(seen: np.ndarray, actor: Actor, solver: Solver, model: ExpressionModel, rate: float) -> Track:
    """seen: `OBSERVATION`s of consecutive frames."""
    pixels = steadied(seen)
    hidden = hidden_regions(covered(seen, actor.colours, model.average_face), aligned(pixels, actor.shape), rate)
    weights, angles, evidence = solver.solve(
        pixels, np.array([model.scores(own[:, :2]) for own in pixels]), ~hidden, rate
    )
    openings = np.c_[evidence.lips[:, MIDDLE], evidence.lids.min(1)]
    return Track(seen["seconds"], weights.astype(np.float32), angles, evidence.gaze, openings, ~hidden)


def _read(spool: IO[bytes], start: int, end: int) -> np.ndarray:
    spool.seek(start * OBSERVATION.itemsize)
    return np.frombuffer(spool.read((end - start) * OBSERVATION.itemsize), OBSERVATION)


def _runs(seen: np.ndarray) -> list[np.ndarray]:
    """Split where the face was lost."""
    return np.split(seen, 1 + np.flatnonzero(np.isinf(seen["step_variances"][1:]).all((1, 2))))


def _doubts(movie: Movie, sample: np.ndarray, end: float) -> Iterator[str]:
    if sample["face_count"].max() > 1:
        yield "The video has more than one face, and the largest was followed. Crop it if another is meant."
    if movie.file.damaged or end < movie.file.duration - 1:
        yield f"The video is damaged, or shorter than its sound: {end:.1f} of {movie.file.duration:.1f} s were read."
