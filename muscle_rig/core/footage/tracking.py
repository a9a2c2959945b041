"""Find the face in each frame, follow it to the next, and take its curves from the model's points."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .curves import Curve
from .landmark_model import LandmarkModel
from .landmarks import LOOPS
from .picture import Framing, sampled
from .squares import ALIKE, FOLLOWED_ODDS, FOUND_ODDS, GLIMPSE_SIZE, Square, around, glimpse, search

_RECENTRINGS = 2  # so that the points depend on this frame, not on where the face was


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
            is_alike = self._glimpse(footage, neighbour.square) @ neighbour.glimpse > ALIKE
            followed = self._marked(footage, neighbour.square, FOLLOWED_ODDS if is_alike else FOUND_ODDS)
        faces = [] if followed is None else [followed]
        for square in search(self._model, _encoded(self._framing.picture(footage).colours)):
            if not any(around(face).holds(square.centre) for face in faces):
                face = self._marked(footage, square, FOUND_ODDS)
                if face is not None and not any(around(other).holds(face.mean(0)) for other in faces):
                    faces.append(face)
        meant = faces if followed is None else [followed]
        if hint is not None:
            [pixel] = self._framing.to_picture(hint[None])
            meant = [face for face in faces if around(face).holds(pixel)] or meant
        if len(meant) != 1:
            return Tracked({}, None, len(faces))
        loops = {name: self._framing.to_footage(meant[0][loop]) for name, loop in LOOPS.items()}
        seen = {name: loop for name, loop in loops.items() if ((loop > 0) & (loop < footage.shape[1::-1])).all()}
        curves, square = {name: Curve(loop) for name, loop in seen.items()}, around(meant[0])
        return Tracked(curves, square, len(faces), self._glimpse(footage, square))

    def _glimpse(self, footage: Floats, square: Square) -> Floats:
        return glimpse(self._cut(footage, square, GLIMPSE_SIZE))

    def _cut(self, footage: Floats, square: Square, size: int) -> Floats:
        sources = self._framing.to_footage(square.grid(size).reshape(-1, 2)).reshape(size, size, 2)
        return _encoded(sampled(footage, sources, self._framing.spacing * square.side / size))

    def _marked(self, footage: Floats, square: Square, least_odds: float) -> Floats | None:
        for _ in range(1 + _RECENTRINGS):
            shares = self._model.mark(self._cut(footage, square, self._model.marker_size), least_odds)
            if shares is None:
                return None
            points = square.pixels(shares)
            square = around(points)
        return points


def _encoded(linear: Floats) -> Floats:
    """As sRGB."""
    value = np.clip(linear, 0, 1)
    return np.where(value < 0.0031308, 12.92 * value, 1.055 * value ** (1 / 2.4) - 0.055)
