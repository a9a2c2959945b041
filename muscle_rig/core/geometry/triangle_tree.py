"""A tree of boxes over a triangle mesh, for rays and nearest points."""

from copy import copy
from typing import NamedTuple, TypeAlias

import numpy as np
from numba import njit, prange

from ..arrays import Floats, Ints
from .boxes import Vector, after, arrange, held, refit, squared_distance
from .surface import Surface

_LEAF = 4  # triangles, at most
_SLACK = 1e-9  # so that a ray along a shared edge cannot slip between its triangles

Hit: TypeAlias = tuple[int, float, float, float, float]  # triangle, barycentrics, distance


class Hits(NamedTuple):
    triangles: Ints  # (P,), -1 for a miss
    barycentric: Floats  # (P, 3), 0 for a miss
    distances: Floats  # (P,), the reach for a miss


class TriangleTree:
    def __init__(self, surface: Surface) -> None:
        self._order, self._boxes = arrange(surface.vertices[surface.triangles].mean(axis=1), _LEAF)
        self._triangles = surface.triangles[self._order].astype(np.int64)
        self._fit(surface.vertices)

    def moved(self, vertices: Floats) -> "TriangleTree":
        tree = copy(self)
        tree._fit(vertices)
        return tree

    def _fit(self, vertices: Floats) -> None:
        self._corners, self._boxes = np.empty((len(self._order), 3, 3)), np.empty_like(self._boxes)
        refit(vertices, self._triangles, self._corners, self._boxes)

    def cast(self, origins: Floats, directions: Floats, reach: float, fronts_only: bool) -> Hits:
        """What each ray meets first. directions: (P, 3), of length 1."""
        origins, directions = map(np.ascontiguousarray, (origins, directions))  # each layout is compiled anew
        return as_hits(_cast(self._boxes, self._corners, origins, directions, float(reach), fronts_only), self._order)

    def nearest(self, points: Floats, reaches: Floats) -> Hits:
        return as_hits(_nearest(self._boxes, self._corners, np.ascontiguousarray(points), reaches), self._order)


def as_hits(rows: Floats, order: Ints) -> Hits:
    """rows: (P, 5), each a Hit. order: the triangles, as the leaves hold them."""
    return Hits(np.append(order, -1).take(rows[:, 0].astype(int)), rows[:, 1:4], rows[:, 4])


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def row(points: Floats, number: int) -> Vector:
    return points[number, 0], points[number, 1], points[number, 2]


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _from(corners: Floats, triangle: int, corner: int, point: Vector) -> Vector:
    x, y, z = corners[triangle, corner, 0], corners[triangle, corner, 1], corners[triangle, corner, 2]
    return x - point[0], y - point[1], z - point[2]


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _enters(boxes: Floats, box: int, origin: Vector, along: Vector, reach: float) -> bool:
    enter, leave = 0.0, reach
    for axis in range(3):
        inverse = 1 / (along[axis] or 1e-20)
        low, high = (boxes[box, 0, axis] - origin[axis]) * inverse, (boxes[box, 1, axis] - origin[axis]) * inverse
        enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
    return enter <= leave


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def hit_among(
    corners: Floats, triangles: tuple[int, int], origin: Vector, along: Vector, reach: float, fronts_only: bool
) -> Hit:
    """triangles: a range."""
    best = -1, 0.0, 0.0, 0.0, reach
    for t in range(*triangles):
        a, b, c = _from(corners, t, 0, origin), _from(corners, t, 1, origin), _from(corners, t, 2, origin)
        u, v, w = _dot(_cross(b, c), along), _dot(_cross(c, a), along), _dot(_cross(a, b), along)
        facing = u + v + w
        if abs(facing) < 1e-12 or (fronts_only and facing > 0):
            continue
        u, v, w = u / facing, v / facing, w / facing
        distance = u * _dot(a, along) + v * _dot(b, along) + w * _dot(c, along)
        if min(u, v, w) >= -_SLACK and 0 <= distance < best[4]:
            best = t, u, v, w, distance
    return best


@njit(cache=True, fastmath=True, error_model="numpy")
def _first_hit(boxes: Floats, corners: Floats, origin: Vector, along: Vector, reach: float, fronts_only: bool) -> Hit:
    best, box = (-1, 0.0, 0.0, 0.0, reach), 1
    while box:
        if _enters(boxes, box, origin, along, best[4]):
            if box < len(boxes) // 2:
                box *= 2
                continue
            hit = hit_among(corners, held(box, len(boxes), len(corners)), origin, along, best[4], fronts_only)
            best = best if hit[0] < 0 else hit
        box = after(box)
    return best


@njit(cache=True, parallel=True)
def _cast(
    boxes: Floats, corners: Floats, origins: Floats, directions: Floats, reach: float, fronts_only: bool
) -> Floats:
    hits = np.empty((len(origins), 5))
    for ray in prange(len(origins)):
        hit = _first_hit(boxes, corners, row(origins, ray), row(directions, ray), reach, fronts_only)
        hits[ray, 0], hits[ray, 1], hits[ray, 2], hits[ray, 3], hits[ray, 4] = hit
    return hits


@njit(cache=True, fastmath=True, error_model="numpy")
def _on_edge(a: Vector, b: Vector) -> tuple[float, float]:
    """The squared distance from the origin to an edge, and how far along it the nearest point is."""
    aa, ab, bb = _dot(a, a), _dot(a, b), _dot(b, b)
    t = min(max((aa - ab) / max(aa - 2 * ab + bb, 1e-30), 0.0), 1.0)
    return (1 - t) ** 2 * aa + 2 * t * (1 - t) * ab + t * t * bb, t


@njit(cache=True, fastmath=True, error_model="numpy")
def _on_triangle(a: Vector, b: Vector, c: Vector) -> tuple[float, float, float, float]:
    """The squared distance from the origin to a triangle, and the barycentrics of the nearest point."""
    bc, ca, ab = _cross(b, c), _cross(c, a), _cross(a, b)
    normal = bc[0] + ca[0] + ab[0], bc[1] + ca[1] + ab[1], bc[2] + ca[2] + ab[2]
    u, v, w = _dot(bc, normal), _dot(ca, normal), _dot(ab, normal)
    total = u + v + w
    if min(u, v, w) >= 0 and total > 1e-20:
        return _dot(a, normal) ** 2 / total, u / total, v / total, w / total
    (to_ab, r), (to_bc, s), (to_ca, t) = _on_edge(a, b), _on_edge(b, c), _on_edge(c, a)
    if to_ab <= min(to_bc, to_ca):
        return to_ab, 1 - r, r, 0.0
    return (to_bc, 0.0, 1 - s, s) if to_bc <= to_ca else (to_ca, t, 0.0, 1 - t)


@njit(cache=True, fastmath=True, error_model="numpy")
def _nearest_hit(boxes: Floats, corners: Floats, point: Vector, reach: float) -> Hit:
    best, least, box = (-1, 0.0, 0.0, 0.0, reach), reach**2, 1
    while box:
        to_box = squared_distance(boxes, box, point)
        if to_box < least and box < len(boxes) // 2:
            box *= 2
            continue
        first, last = held(box, len(boxes), len(corners)) if to_box < least else (0, 0)
        for t in range(first, last):
            a, b, c = _from(corners, t, 0, point), _from(corners, t, 1, point), _from(corners, t, 2, point)
            square, u, v, w = _on_triangle(a, b, c)
            if square < least:
                best, least = (t, u, v, w, np.sqrt(max(square, 0.0))), square
        box = after(box)
    return best


@njit(cache=True, parallel=True)
def _nearest(boxes: Floats, corners: Floats, points: Floats, reaches: Floats) -> Floats:
    hits = np.empty((len(points), 5))
    for p in prange(len(points)):
        hit = _nearest_hit(boxes, corners, row(points, p), reaches[p])
        hits[p, 0], hits[p, 1], hits[p, 2], hits[p, 3], hits[p, 4] = hit
    return hits
