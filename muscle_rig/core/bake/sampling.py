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
_SYMMETRIC, _WHOLE, _CLEAN = 0.7, 0.45, 0.2  # shares of the poses
# Of a move's variance in a whole expression: what it shares with moves that pull its way, and with those beside it.
_WITH_AGONISTS, _WITH_NEIGHBOURS = 0.45, 0.3
_MOST_POINTS = 150_000_000  # poses times vertices: 1.8 GB, of which a fit holds a few copies


def most_samples(vertex_count: int) -> int:
    return _MOST_POINTS // vertex_count


def check_sample_count(count: int, vertex_count: int) -> None:
    if count > (most := most_samples(vertex_count)):
        raise RigError(f"A bake of this face takes at most {most:,} poses or frames, not {count:,}. Use fewer.")


def lone_moves(count: int) -> Floats:
    """Every move alone, whole and halfway, (2 N, N)."""
    return np.r_[np.eye(count), np.eye(count) / 2]


class Mixer:
    """Draws poses as animators and trackers make them. It knows no key's name, and has seen no take."""

    def __init__(self, points: Floats, motions: Floats, needs: Floats) -> None:
        """points: (P, 3), canonical. Of each move alone: motions, (N, P, 3); needs, its correction's size, (N,)."""
        regions, ways = unit(np.linalg.norm(motions, axis=2)), unit(motions.reshape(len(motions), -1))
        self._overlaps = regions @ regions.T
        self._opposites = _opposites(points, motions)
        self._together = _WITH_AGONISTS * ways @ ways.T + _WITH_NEIGHBOURS * self._overlaps
        np.fill_diagonal(self._together, 1)
        self._mixing = np.linalg.cholesky(self._together)
        # A move that needs nothing alone may do so in a mix. One that needs far more than the rest is rarely used so.
        needs = needs / (np.quantile(needs, 0.75) + 1e-9)
        self._shares, self._extents = needs.clip(0.05, 1), needs.clip(1, 9) ** -0.5

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """(count, N)."""
        kinds = (self._whole if random.random() < _WHOLE else self._accented for _ in range(count))
        return np.array([kind(random, random.random() < _SYMMETRIC) for kind in kinds]).clip(0, 1)

    def _whole(self, random: np.random.Generator, is_symmetric: bool) -> Floats:
        """An expression of the whole face: moves that pull the same way come together, and keep out those against."""
        count, likeness = len(self._shares), 0.85 * (1 if is_symmetric else random.random())
        urges = self._mixing @ random.normal(size=count)
        variances = 1 + likeness**2 + 2 * likeness * self._together[np.arange(count), self._opposites]
        urges = (urges + likeness * urges[self._opposites]) / np.sqrt(variances) - random.uniform(-0.3, 0.7)
        return random.uniform(0.15, 0.5) * self._extents * np.logaddexp(0, 3 * urges) / 3

    def _accented(self, random: np.random.Generator, is_symmetric: bool) -> Floats:
        """A few strong moves in each part of the face; mostly over a tracker's murmur, in which nothing is still."""
        count, free = len(self._shares), self._shares.copy()
        amounts = random.gamma(0.7, random.uniform(0, 0.22), count) * self._extents * (random.random() > _CLEAN)
        partners = self._opposites if is_symmetric else np.arange(count)
        for _ in range(_GROUPS):
            if free.any():
                group = self._group(free, random)
                strengths = random.uniform(0.1, 1, len(group)) * random.uniform(0.5, 1.2)
                amounts[group] = amounts[partners[group]] = strengths * self._extents[group] ** 0.5
                group = np.r_[group, partners[group]]
                free *= self._overlaps[group].max(axis=0) < _APART
                free[group] = 0
        return amounts[np.minimum(partners, np.arange(count))] * random.lognormal(0, 0.12, count)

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
