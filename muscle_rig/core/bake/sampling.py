"""Which poses to learn correctives from. A pose is an amount, 0 to 1, of each of N moves: a control, one way."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..errors import RigError
from ..geometry.surface import unit

_APART = 0.15  # moves that overlap less than this are tried in the same pose, which costs nothing
_ALIKE = 0.7  # the cosine between a move and its opposite's mirror image
_GROUPS, _LARGEST_GROUP = 3, 5
_SYMMETRIC, _RESTLESS = 0.45, 0.35  # shares of the poses
_MOST_POINTS = 150_000_000  # poses times vertices: 1.8 GB, of which a fit holds a few copies


def check_sample_count(count: int, vertex_count: int) -> None:
    if count > (most := _MOST_POINTS // vertex_count):
        raise RigError(f"A bake of this face takes at most {most:,} poses or frames, not {count:,}. Use fewer.")


def lone_moves(count: int) -> Floats:
    """Every move alone, whole and halfway, (2 N, N)."""
    return np.r_[np.eye(count), np.eye(count) / 2]


class Mixer:
    """Draws moves that act on the same flesh, the more often the more they need correcting. It knows no key's name."""

    def __init__(self, points: Floats, motions: Floats, corrections: Floats) -> None:
        """points: (P, 3), canonical. motions, corrections: (N, P, 3), of each move alone."""
        regions = unit(np.linalg.norm(motions, axis=2))
        self._overlaps = regions @ regions.T
        self._opposites = _opposites(points, motions)
        needs = np.linalg.norm(corrections, axis=(1, 2))
        # A move that needs nothing alone may do so in a mix. One that needs far more than the rest is rarely used so.
        usual = np.quantile(needs, 0.75) + 1e-9
        self._shares = (needs / usual).clip(0.05, 1)

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """(count, N)."""
        return np.array([self._pose(random) for _ in range(count)])

    def _pose(self, random: np.random.Generator) -> Floats:
        amounts, free = np.zeros(len(self._shares)), self._shares.copy()
        for _ in range(_GROUPS):
            if free.any():
                group = self._group(free, random)
                amounts[group] = random.uniform(0.1, 1, len(group)) * min(1, 1.25 - 0.08 * len(group))
                free *= self._overlaps[group].max(axis=0) < _APART
                free[group] = 0
        if random.random() < _RESTLESS:  # as in a captured face, where no control is ever quite still
            amounts += random.exponential(random.uniform(0.03, 0.15), len(amounts)) * (amounts == 0)
        if random.random() < _SYMMETRIC:
            mirrored = amounts[self._opposites] * random.uniform(0.8, 1.1, len(amounts))
            amounts = np.maximum(amounts, mirrored * (self._opposites != np.arange(len(amounts))))
        return amounts.clip(0, 1)

    def _group(self, shares: Floats, random: np.random.Generator) -> Ints:
        first = random.choice(len(shares), p=shares / shares.sum())
        chances = shares * np.sqrt(self._overlaps[first])
        chances[first] = 0
        size = min(random.integers(1, _LARGEST_GROUP), np.count_nonzero(chances))
        others: Iterable[int] = (
            random.choice(len(shares), size, replace=False, p=chances / chances.sum()) if size else []
        )
        return np.array([first, *others])


def _opposites(points: Floats, motions: Floats) -> Ints:
    """The move that does the same on the other side. One that would merely undo it, or none, leaves the move itself."""
    across = KDTree(points).query(points * (-1, 1, 1))[1]
    own, mirrored = (unit(field.reshape(len(motions), -1)) for field in (motions, motions[:, across] * (-1, 1, 1)))
    likeness, itself = mirrored @ own.T, np.arange(len(motions))
    opposites = likeness.argmax(axis=1)
    return np.where(
        (likeness[itself, opposites] > _ALIKE) & (np.sum(own * own[opposites], axis=1) > -0.3), opposites, itself
    )


def most_varied(points: Floats, count: int) -> Ints:
    """At most so many of the points, (S, D), each the furthest from the origin and from those before it."""
    distances, chosen = np.linalg.norm(points, axis=1), list[int]()
    while len(chosen) < count and distances.max() > 0.05:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return np.array(chosen, int)
