"""The nearest of many points. Each search starts from the last one's answer, so a grid of them is quick."""

import numpy as np
from numba import njit, prange

from ..arrays import Floats, Ints
from .boxes import Vector, after, arrange, held, refit, squared_distance

_LEAF = 32
_RUN = 256  # searches that one thread makes in a row


class PointTree:
    def __init__(self, points: Floats) -> None:
        self._order, self._boxes = arrange(points, _LEAF)
        self._points = np.empty(points.shape)
        refit(points, self._order.reshape(-1, 1), self._points.reshape(-1, 1, 3), self._boxes)

    def query(self, queries: Floats, reach: float = np.inf) -> tuple[Floats, Ints]:
        """For each of (Q, 3): the distance to its nearest point, and that point. Beyond reach: infinity, and any."""
        squares, found = _nearest(self._boxes, self._points, np.ascontiguousarray(queries, float), float(reach) ** 2)
        return np.where(squares < reach**2, np.sqrt(squares), np.inf), self._order[found]


@njit(cache=True, parallel=True)
def _nearest(boxes: Floats, points: Floats, queries: Floats, bound: float) -> tuple[Floats, Ints]:
    squares, found = np.empty(len(queries)), np.empty(len(queries), np.int64)
    for run in prange(-(-len(queries) // _RUN)):
        best = 0
        for query in range(run * _RUN, min((run + 1) * _RUN, len(queries))):
            least, best = _search(boxes, points, (queries[query, 0], queries[query, 1], queries[query, 2]), bound, best)
            squares[query], found[query] = least, best
    return squares, found


@njit(cache=True)
def _search(boxes: Floats, points: Floats, query: Vector, bound: float, best: int) -> tuple[float, int]:
    least, box = min(_squared(points, best, query), bound), 1
    while box:
        is_near = squared_distance(boxes, box, query) < least
        if is_near and box < len(boxes) // 2:
            box *= 2
            continue
        first, last = held(box, len(boxes), len(points)) if is_near else (0, 0)
        for point in range(first, last):
            square = _squared(points, point, query)
            if square < least:
                best, least = point, square
        box = after(box)
    return least, best


@njit(cache=True)
def _squared(points: Floats, point: int, to: Vector) -> float:
    return (points[point, 0] - to[0]) ** 2 + (points[point, 1] - to[1]) ** 2 + (points[point, 2] - to[2]) ** 2
