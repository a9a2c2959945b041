"""Nested dissection: the flesh is cut in two by a plane of nodes, and so is each half, until the pieces are small."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...arrays import Floats, Ints

_SMALL = 40  # nodes
_PLANES = 128  # along each axis, where a cut may go


class Cut(NamedTuple):
    nodes: Ints  # those that part a piece of flesh, or all of a small one
    border: Ints  # the nodes outside that piece that act on it; all belong to later cuts
    parts: int  # how many pieces it leaves


def dissect(points: Floats, starts: Ints, neighbours: Ints) -> list[Cut]:
    """Each cut comes after those of its pieces. starts, neighbours: a symmetric graph on the points, as in CSR."""
    planes = ((points - points.min(axis=0)) * ((_PLANES - 0.5) / np.ptp(points, axis=0).max())).astype(np.int64)
    cuts, pieces, marks = list[Cut](), [np.arange(len(points))], np.zeros(len(points), np.int64)
    while pieces:
        piece = pieces.pop()
        sides, border = _sides(piece, planes, starts, neighbours, marks, len(cuts) + 1)
        halves = [piece[sides == side] for side in (-1, 1)] if len(piece) > _SMALL and sides.any() else []
        cuts.append(Cut(piece[sides == 0] if halves else piece, border, len(halves)))
        pieces += halves
    return cuts[::-1]


@njit(cache=True)
def _sides(piece: Ints, planes: Ints, starts: Ints, neighbours: Ints, marks: Ints, mark: int) -> tuple[Ints, Ints]:
    """-1 before the best cut, 0 in it and 1 behind it, or all 0 if there is none; and the piece's border."""
    for node in piece:
        marks[node] = mark
    border, found = np.zeros(len(marks), np.int64), 0
    reaches = np.zeros((len(piece), 3), np.int64)  # the last plane of each node's neighbours
    counts = np.zeros((3, 2, _PLANES), np.int64)  # how many nodes lie in each plane, and how many reach just so far
    for row, node in enumerate(piece):
        x, y, z = planes[node, 0], planes[node, 1], planes[node, 2]
        for entry in range(starts[node], starts[node + 1]):
            other = neighbours[entry]
            if marks[other] == mark:
                x, y, z = max(x, planes[other, 0]), max(y, planes[other, 1]), max(z, planes[other, 2])
            elif marks[other] != -mark:
                marks[other], border[found], found = -mark, other, found + 1
        for axis, reach in enumerate((x, y, z)):
            reaches[row, axis] = reach
            counts[axis, 0, planes[node, axis]] += 1
            counts[axis, 1, reach] += 1

    least, best_axis, best_plane = np.inf, 0, 0
    for axis in range(3):
        reached = before = 0
        for plane in range(_PLANES):
            reached, before = reached + counts[axis, 0, plane], before + counts[axis, 1, plane]
            balance = before * (len(piece) - reached)
            if balance and (reached - before + 1) / balance < least:
                least, best_axis, best_plane = (reached - before + 1) / balance, axis, plane
    sides = np.zeros(len(piece), np.int64)
    for row in range(len(piece) if least < np.inf else 0):
        sides[row] = int(planes[piece[row], best_axis] > best_plane) - int(reaches[row, best_axis] <= best_plane)
    return sides, border[:found].copy()
