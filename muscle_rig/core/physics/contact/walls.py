"""Where two heads meet: a wall between them, which each keeps to its own side of.

It is a height over the plane between the heads' centres, made from what each shows the other. So it needs no inside,
which an open mesh with loose parts does not have. Where they are near, both find the same wall from the poses alone.
"""

import numpy as np
from scipy.ndimage import map_coordinates, maximum_filter, minimum_filter

from ...arrays import Floats, Ints
from ...face.pose import Neighbour
from ...geometry.alignment import transformed
from ...geometry.parallel_rays import first_hits
from ...geometry.ramps import smoothstep
from ...geometry.surface import Surface, unit
from .gaps import WATCHED
from .heads import CENTRE, LEEWAY, scale_of

_SPACING = 1.0  # mm
_CELLS = 130  # from the middle to each side
_FAR = 120.0  # mm: the height where a head is not
_APART = 3.0  # mm between the heads, from which they are clear of each other
_STEEPEST = 4.0
_SLIGHT_GIVE = 0.05  # mm, so that bone shares evenly with bone
_CLEARANCE = 0.04  # mm from the wall at which the push begins


class Wall:
    def __init__(self, own: Neighbour, other: Neighbour, margin: float) -> None:
        """margin: the gap at which the caller begins to push."""
        centres = [transformed(head.frame, CENTRE[None])[0] for head in (own, other)]
        self._origin, self._axes = np.mean(centres, axis=0), _axes(unit(centres[1] - centres[0]), own, other)
        size = np.sqrt(scale_of(own.frame) * scale_of(other.frame))
        self._spacing, self._margin = size * _SPACING, margin
        (near, near_give), (far, far_give) = self._seen(own, -1, size), self._seen(other, 1, size)
        self._heights = size * _between(near, far, near_give / (near_give + far_give))
        self._lowest = minimum_filter(self._heights, 3)
        self._slopes = np.gradient(self._heights, self._spacing)

    def gaps(self, points: Floats, outward: Floats) -> tuple[Ints, Floats, Floats]:
        """Which points are near or beyond it, their gaps, and their ways back."""
        local = (points - self._origin) @ self._axes.T
        cells = (local[:, [0, 2]] / self._spacing + _CELLS).clip(0, 2 * _CELLS).T
        met = np.flatnonzero(local[:, 1] > self._lowest[tuple(np.rint(cells).astype(int))] - _STEEPEST * WATCHED)
        height, *slopes = (map_coordinates(own, cells[:, met], order=1) for own in (self._heights, *self._slopes))
        ways = unit(np.c_[slopes[0], -np.ones(len(met)), slopes[1]])
        gaps = (height - local[met, 1]) * np.maximum(-ways[:, 1], 1 / _STEEPEST)
        return met, gaps + self._margin - _CLEARANCE, ways @ self._axes

    def _seen(self, head: Neighbour, side: int, size: float) -> tuple[Floats, Floats]:
        """The height and the give of what it turns to the other, on the grid. side: where it lies along the axis."""
        points = (head.surface.vertices - self._origin) @ self._axes.T * (1, side, 1) / size
        grid = (np.indices((2 * _CELLS + 1,) * 2) - _CELLS) * _SPACING
        hits, shares, depths = first_hits(Surface(points, head.surface.triangles), grid.reshape(2, -1).T)
        give = np.sum(shares * head.give[head.surface.triangles[hits]], axis=1) / size + _SLIGHT_GIVE
        return side * depths.clip(max=_FAR).reshape(grid.shape[1:]), give.reshape(grid.shape[1:])


def _axes(between: Floats, *heads: Neighbour) -> Floats:
    """Across, between and across again, (3, 3). The grid is turned halfway between the heads, so both lay it alike."""
    ups = unit(np.array([head.frame[:3, 2] for head in heads]))
    ups -= np.outer(ups @ between, between)
    across = np.linalg.eigh(ups.T @ ups - np.outer(between, between))[1][:, -1]
    return np.array([np.cross(between, across), between, across])


def _between(near: Floats, far: Floats, shares: Floats) -> Floats:
    """near, far: the heights of the two heads. shares: of an overlap, that the near one takes."""
    overlaps = near - far
    pressed = (near + far) / 2 + (0.5 - shares) * overlaps.clip(0)
    # Where they are apart each is widened by a cell, or the wall would clip an outline that falls between two.
    near_edge, far_edge = maximum_filter(near, 3), minimum_filter(far, 3)
    # Beyond the near head's outline, midway would be behind any flesh that sags or is pressed there.
    clear = np.maximum((near_edge + far_edge) / 2, far_edge - LEEWAY)
    return pressed + smoothstep(-overlaps, 0, _APART) * (clear - pressed)
