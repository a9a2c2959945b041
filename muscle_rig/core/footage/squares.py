"""The square around a face that the landmark model looks at, and the search for such squares."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Floats
from .landmark_model import LandmarkModel
from .landmarks import FEATURES
from .picture import sampled

MARGIN = 1.5  # the model was trained on squares this much larger than the face
FOUND_ODDS, FOLLOWED_ODDS = 0.0, -2.5  # the model doubts a profile, but a face that was just there is likely
GLIMPSE_SIZE, ALIKE = 12, 0.5  # but only if the picture there has stayed much the same
_SEARCH_LEVELS = 3  # the finder misses a face below about a sixth of its square; each level halves the square


@dataclass(frozen=True)
class Square:
    """In the pixels of the picture."""

    centre: Floats
    across: Floats  # its upper edge

    @property
    def edges(self) -> Floats:
        """The upper and the left one, (2, 2)."""
        x, y = self.across
        return np.array([(x, y), (-y, x)])

    def pixels(self, shares: Floats) -> Floats:
        return self.centre + (shares - 0.5) @ self.edges

    def shares(self, pixels: Floats) -> Floats:
        return 0.5 + (pixels - self.centre) @ self.edges.T / self.side**2

    def grid(self, size: int) -> Floats:
        return self.pixels((np.indices((size, size)).T + 0.5) / size)

    @property
    def side(self) -> float:
        return float(np.linalg.norm(self.across))

    def holds(self, point: Floats) -> bool:
        """Whether it lies on the face that the square is around."""
        return bool(np.linalg.norm(point - self.centre) < self.side / MARGIN / 2)


def around(points: Floats) -> Square:
    """points: the model's, (478, 2)."""
    across = points[FEATURES["eye_outer.L"]] - points[FEATURES["eye_outer.R"]]
    x, y = across / np.linalg.norm(across)
    axes = np.array([(x, y), (-y, x)])
    low, high = (points @ axes.T).min(0), (points @ axes.T).max(0)
    return Square((low + high) / 2 @ axes, MARGIN * (high - low).max() * axes[0])


def glimpse(picture: Floats) -> Floats:
    """A few of a square's pixels, such that the product of two glimpses is their correlation."""
    block = len(picture) // GLIMPSE_SIZE
    kept = picture[: block * GLIMPSE_SIZE, : block * GLIMPSE_SIZE]
    grey = kept.reshape(GLIMPSE_SIZE, block, GLIMPSE_SIZE, -1).mean((1, 3)).ravel()
    return (grey - grey.mean()) / (np.linalg.norm(grey - grey.mean()) + 1e-3)


def search(model: LandmarkModel, picture: Floats) -> list[Square]:
    """Where faces may be, the likeliest first, each once. picture: (H, W, 3), sRGB."""
    extent, size = np.array(picture.shape[1::-1]), model.finder_size
    found = []
    for side in extent.max() / 2.0 ** np.arange(_SEARCH_LEVELS):
        step = side / size
        columns, rows = (np.arange(0.5 * step, length, step) for length in extent)
        level = sampled(picture, np.stack(np.meshgrid(columns, rows), -1), np.full(2, step))
        level = np.pad(level, ((0, max(size - len(rows), 0)), (0, max(size - len(columns), 0)), (0, 0)))
        for top, left in product(*(_starts(length, size) for length in level.shape[:2])):
            for face in model.find(level[top : top + size, left : left + size]):
                across = face.across * (MARGIN * face.side * side / np.linalg.norm(face.across))
                found.append((face.score, Square(step * np.array([left, top]) + side * face.centre, across)))
    squares: list[Square] = []
    for _, square in sorted(found, key=lambda pair: -pair[0]):
        if not any(other.holds(square.centre) for other in squares):
            squares.append(square)
    return squares


def _starts(length: int, size: int) -> list[int]:
    """Of tiles that overlap by a third: a face too large for that is found at the level above."""
    return np.linspace(0, length - size, 1 + int(np.ceil(1.5 * (length - size) / size))).astype(int).tolist()
