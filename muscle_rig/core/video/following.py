"""Find the actor in a video, and follow the face from frame to frame."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..footage.landmark_model import LandmarkModel
from ..footage.landmarks import POINT_COUNT
from ..footage.squares import ALIKE, FOLLOWED_ODDS, FOUND_ODDS, MARGIN, Square, around, glimpse, search
from .flow import flow
from .movie import Movie, Still

# All that is kept of a frame with a face. Lengths are in the video's pixels.
OBSERVATION = np.dtype(
    [
        ("seconds", "f8"),
        ("face_count", "u1"),  # as of the last search
        ("points", "f4", (POINT_COUNT, 3)),
        ("is_inside", "?", POINT_COUNT),  # the picture
        ("colours", "u1", (POINT_COUNT, 3)),
        ("steps", "f4", (POINT_COUNT, 2)),  # the optical flow from the frame before
        ("step_variances", "f4", (POINT_COUNT, 2)),
    ]
)
_GREY = np.array([0.3, 0.59, 0.11], np.float32)
_SEARCH_SIZE = 512  # pixels along the whole picture
_SEARCH_PAUSE = 0.15  # seconds between searches for a lost face, which take twenty times as long as following
_RESTS, _STRAYS = 0.02, 0.06  # of a square: it is not moved for less; the frame is marked again after more
_PROBES, _TURNED_PROBES = 16, 3
_UNTOLD = 10.0  # seconds that are probed of a file that does not say how long it is
_MOST_TILT = np.radians(60)  # of a head on its neck
_LEAST_FACE = 32  # pixels


class _Face(NamedTuple):
    points: Floats
    odds: float  # their logarithm, that it is a face
    square: Square  # that the points were marked in
    picture: Floats  # of that square


def upright_quarters(movie: Movie, model: LandmarkModel) -> int:
    """The quarter turns, clockwise, of a phone that lay flat and so did not know how it was held.

    It looks at a few frames only, so that a long file without a face is refused as quickly as a short one.
    """
    shares = np.arange(_PROBES) * (np.sqrt(5) - 1) / 2 % 1  # each falls in the widest gap
    probes = (movie.near(share * (movie.file.duration or _UNTOLD)) if share else movie.opening for share in shares)
    for number, still in enumerate(filter(None, probes)):
        # The model also sees a poor upright face in one that is upside down, so the surest way up counts.
        if (number < _TURNED_PROBES or _faces(model, still)) and (
            found := [(quarters, face) for quarters in range(4) for face in _faces(model, still.turned(quarters))]
        ):
            quarters, face = max(found, key=lambda pair: pair[1].odds)
            tilt = np.arctan2(*face.square.across[::-1]) - quarters * np.pi / 2
            tilt = (tilt + np.pi) % (2 * np.pi) - np.pi
            return -round(2 * tilt / np.pi) % 4 if abs(tilt) > _MOST_TILT else 0
    raise RigError(
        f'No face was found in "{movie.name}". Choose a video that shows one from the front, '
        f"at least {_LEAST_FACE} pixels high, or cut it to the part that does."
    )


def observations(stills: Iterable[Still], model: LandmarkModel) -> Iterator[tuple[Still, np.void | None]]:
    """Each frame, and its `OBSERVATION` if it has a face. Of several, the largest is followed."""
    face: _Face | None = None
    last_square, before, searched_at, count = None, None, -np.inf, 0
    for still in stills:
        if face:
            face = _followed(model, still, face)
        elif last_square:
            face = _marked(model, still, last_square, FOUND_ODDS)
        if face is None and still.seconds - searched_at > _SEARCH_PAUSE:
            faces, searched_at, before = _faces(model, still), still.seconds, None
            face, count = max(faces, key=lambda own: own.square.side, default=None), len(faces)
        if face is None:
            before = None
            yield still, None
            continue
        yield still, _observed(still, face, before, count)
        last_square, before = face.square, face


def _observed(still: Still, face: _Face, before: _Face | None, face_count: int) -> np.void:
    observation, pixels, size = np.zeros(1, OBSERVATION)[0], face.points[:, :2], len(face.picture)
    observation["seconds"], observation["face_count"], observation["points"] = still.seconds, face_count, face.points
    observation["is_inside"] = ((pixels > 0) & (pixels < still.size)).all(1)
    spots = size * face.square.shares(pixels)
    columns, rows = spots.astype(int).clip(0, size - 1).T
    observation["colours"], observation["step_variances"] = 255 * face.picture[rows, columns], np.inf
    if before:
        starts = before.points[:, :2]
        ends, variances = flow(before.picture @ _GREY, face.picture @ _GREY, size * before.square.shares(starts), spots)
        observation["steps"] = face.square.pixels(ends / size) - starts
        observation["step_variances"] = variances.clip(max=1e6) @ np.square(face.square.edges / size)
    return observation


def _followed(model: LandmarkModel, still: Still, before: _Face) -> _Face | None:
    """The model's points quiver with its square, so that stands still while the face does."""
    square = around(before.points[:, :2])
    face = _marked(model, still, square if _distance(square, before.square) > _RESTS else before.square, FOLLOWED_ODDS)
    return (
        face if face and (face.odds > FOUND_ODDS or glimpse(face.picture) @ glimpse(before.picture) > ALIKE) else None
    )


def _distance(one: Square, other: Square) -> float:
    return float(np.linalg.norm([one.centre - other.centre, one.across - other.across])) / one.side


def _marked(model: LandmarkModel, still: Still, square: Square, least_odds: float) -> _Face | None:
    for _ in range(3):
        picture = still.cut(square, model.marker_size)
        shares, odds = model.mark_in_depth(picture)
        if not odds > least_odds:
            return None
        face = _Face(np.c_[square.pixels(shares[:, :2]), square.side * shares[:, 2]], odds, square, picture)
        square = around(face.points[:, :2])
        if _distance(square, face.square) < _STRAYS:
            break
    return face if square.side > MARGIN * _LEAST_FACE else None


def _faces(model: LandmarkModel, still: Still) -> list[_Face]:
    picture, step = still.whole(_SEARCH_SIZE)
    faces: list[_Face] = []
    for found in search(model, picture):
        face = _marked(model, still, Square(step * found.centre, step * found.across), FOUND_ODDS)
        if face and not any(other.square.holds(face.square.centre) for other in faces):
            faces.append(face)
    return faces
