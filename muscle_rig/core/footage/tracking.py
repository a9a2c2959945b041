"""Find the face in each frame, follow it to the next, and take its curves from the model's points."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Floats
from .curves import Curve
from .landmark_model import LandmarkModel
from .picture import Framing, sampled

_LOOPS = {
    "lips_outer": [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146],
    "lips_inner": [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95],
    "eye.L": [362, 398, 384, 385, 386, 387, 388, 466, 263, 249, 390, 373, 374, 380, 381, 382],
    "eye.R": [33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7],
}
_RIGHT_CORNER, _LEFT_CORNER = 33, 263
_MARGIN = 1.5  # the model was trained on squares this much larger than the face
_RECENTRINGS = 2  # so that the points depend on this frame, not on where the face was
_FOUND_ODDS, _FOLLOWED_ODDS = 0.0, -2.5  # the model doubts a profile, but a face that was just there is likely
_GLIMPSE_SIZE, _ALIKE = 12, 0.5  # but only if the picture there has stayed much the same
_SEARCH_LEVELS = 3  # the finder misses a face below about a sixth of its square; each level halves the square


@dataclass(frozen=True)
class Square:
    """In the pixels of the picture."""

    centre: Floats
    across: Floats  # its upper edge

    def pixels(self, shares: Floats) -> Floats:
        x, y = self.across
        return self.centre + (shares - 0.5) @ np.array([(x, y), (-y, x)])

    def grid(self, size: int) -> Floats:
        return self.pixels((np.indices((size, size)).T + 0.5) / size)

    @property
    def side(self) -> float:
        return float(np.linalg.norm(self.across))

    def holds(self, point: Floats) -> bool:
        """Whether it lies on the face that the square is around."""
        return bool(np.linalg.norm(point - self.centre) < self.side / _MARGIN / 2)


@dataclass(frozen=True)
class Tracked:
    curves: dict[str, Curve]  # in the pixels of the footage; none if there is no telling which face is meant
    square: Square | None  # around that face
    face_count: int
    glimpse: Floats | None = None  # of that square


class Tracker:
    def __init__(self, model: LandmarkModel, framing: Framing) -> None:
        self._model, self._framing = model, framing

    def track(self, footage: Floats, neighbour: Tracked | None, hint: Floats | None) -> Tracked:
        """footage: (H, W, 3), linear. neighbour: the frame before or after. hint: a pixel on the right face."""
        followed = None
        if neighbour and neighbour.square and neighbour.glimpse is not None:
            is_alike = self._glimpse(footage, neighbour.square) @ neighbour.glimpse > _ALIKE
            followed = self._marked(footage, neighbour.square, _FOLLOWED_ODDS if is_alike else _FOUND_ODDS)
        faces = [] if followed is None else [followed]
        for square in self._search(footage):
            if not any(_around(face).holds(square.centre) for face in faces):
                face = self._marked(footage, square, _FOUND_ODDS)
                if face is not None and not any(_around(other).holds(face.mean(0)) for other in faces):
                    faces.append(face)
        meant = faces if followed is None else [followed]
        if hint is not None:
            [pixel] = self._framing.to_picture(hint[None])
            meant = [face for face in faces if _around(face).holds(pixel)] or meant
        if len(meant) != 1:
            return Tracked({}, None, len(faces))
        loops = {name: self._framing.to_footage(meant[0][loop]) for name, loop in _LOOPS.items()}
        seen = {name: loop for name, loop in loops.items() if ((loop > 0) & (loop < footage.shape[1::-1])).all()}
        curves, square = {name: Curve(loop) for name, loop in seen.items()}, _around(meant[0])
        return Tracked(curves, square, len(faces), self._glimpse(footage, square))

    def _glimpse(self, footage: Floats, square: Square) -> Floats:
        """A few pixels, such that the product of two glimpses is their correlation."""
        grey = self._cut(footage, square, _GLIMPSE_SIZE).mean(2).ravel()
        return (grey - grey.mean()) / (np.linalg.norm(grey - grey.mean()) + 1e-3)

    def _cut(self, footage: Floats, square: Square, size: int) -> Floats:
        sources = self._framing.to_footage(square.grid(size).reshape(-1, 2)).reshape(size, size, 2)
        return _encoded(sampled(footage, sources, self._framing.spacing * square.side / size))

    def _marked(self, footage: Floats, square: Square, least_odds: float) -> Floats | None:
        for _ in range(1 + _RECENTRINGS):
            shares = self._model.mark(self._cut(footage, square, self._model.marker_size), least_odds)
            if shares is None:
                return None
            points = square.pixels(shares)
            square = _around(points)
        return points

    def _search(self, footage: Floats) -> list[Square]:
        """Where faces may be, the likeliest first, each once."""
        picture = _encoded(self._framing.picture(footage).colours)
        extent, size = np.array(picture.shape[1::-1]), self._model.finder_size
        found = []
        for side in extent.max() / 2.0 ** np.arange(_SEARCH_LEVELS):
            step = side / size
            columns, rows = (np.arange(0.5 * step, length, step) for length in extent)
            level = sampled(picture, np.stack(np.meshgrid(columns, rows), -1), np.full(2, step))
            level = np.pad(level, ((0, max(size - len(rows), 0)), (0, max(size - len(columns), 0)), (0, 0)))
            for top, left in product(*(_starts(length, size) for length in level.shape[:2])):
                for face in self._model.find(level[top : top + size, left : left + size]):
                    across = face.across * (_MARGIN * face.side * side / np.linalg.norm(face.across))
                    found.append((face.score, Square(step * np.array([left, top]) + side * face.centre, across)))
        squares: list[Square] = []
        for _, square in sorted(found, key=lambda pair: -pair[0]):
            if not any(other.holds(square.centre) for other in squares):
                squares.append(square)
        return squares


def _starts(length: int, size: int) -> list[int]:
    """Of tiles that overlap by a third: a face too large for that is found at the level above."""
    return np.linspace(0, length - size, 1 + int(np.ceil(1.5 * (length - size) / size))).astype(int).tolist()


def _around(points: Floats) -> Square:
    across = points[_LEFT_CORNER] - points[_RIGHT_CORNER]
    x, y = across / np.linalg.norm(across)
    axes = np.array([(x, y), (-y, x)])
    low, high = (points @ axes.T).min(0), (points @ axes.T).max(0)
    return Square((low + high) / 2 @ axes, _MARGIN * (high - low).max() * axes[0])


def _encoded(linear: Floats) -> Floats:
    """As sRGB."""
    value = np.clip(linear, 0, 1)
    return np.where(value < 0.0031308, 12.92 * value, 1.055 * value ** (1 / 2.4) - 0.055)
