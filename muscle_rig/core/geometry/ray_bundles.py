"""Short rays that leave a surface, against the surface itself.

Nearly all of them meet nothing. So neighbours go down the tree together, and pass by any box whose triangles all face
the way that they go.
"""

from typing import Any

import numpy as np
from numba import njit, prange
from numba.cpython.unsafe import numbers

from ..arrays import Floats, Ints
from .boxes import after, arrange, held, refit
from .surface import Surface
from .triangle_tree import Hits, as_hits, hit_among, row

_LEAF, _BUNDLE = 4, 8  # triangles and rays, at most
_trailing_zeros: Any = numbers.trailing_zeros


class RayBundles:
    def __init__(self, surface: Surface, near: Floats) -> None:
        """near: (P, 3), about where each ray will start."""
        self._order, self._boxes = arrange(surface.vertices[surface.triangles].mean(axis=1), _LEAF)
        self._triangles = surface.triangles[self._order].astype(np.int64)
        self._rays, bundles = arrange(near, _BUNDLE)
        self._count = len(bundles) // 2
        self._corners, self._normal_boxes = np.empty((len(self._order), 3, 3)), np.empty_like(self._boxes)

    def cast(self, vertices: Floats, origins: Floats, directions: Floats, reach: float) -> Hits:
        """The first triangle that each ray meets from the front, with the surface's vertices moved."""
        refit(vertices, self._triangles, self._corners, self._boxes)
        _fit_normals(self._corners, self._normal_boxes)
        tree = self._boxes, self._normal_boxes, self._corners
        return as_hits(_cast(*tree, self._rays, self._count, origins, directions, float(reach)), self._order)


@njit(cache=True, fastmath=True, error_model="numpy")
def _fit_normals(corners: Floats, boxes: Floats) -> None:
    for box in range(len(boxes) - 1, len(boxes) // 2 - 1, -1):
        low, high = (1.0, 1.0, 1.0), (-1.0, -1.0, -1.0)
        for t in range(*held(box, len(boxes), len(corners))):
            ax, ay, az = corners[t, 0, 0], corners[t, 0, 1], corners[t, 0, 2]
            bx, by, bz = corners[t, 1, 0] - ax, corners[t, 1, 1] - ay, corners[t, 1, 2] - az
            cx, cy, cz = corners[t, 2, 0] - ax, corners[t, 2, 1] - ay, corners[t, 2, 2] - az
            x, y, z = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
            scale = 1 / np.sqrt(x * x + y * y + z * z + 1e-60)
            low = min(low[0], scale * x), min(low[1], scale * y), min(low[2], scale * z)
            high = max(high[0], scale * x), max(high[1], scale * y), max(high[2], scale * z)
        for axis in range(3):
            boxes[box, 0, axis], boxes[box, 1, axis] = low[axis], high[axis]
    for box in range(len(boxes) // 2 - 1, 0, -1):
        for axis in range(3):
            boxes[box, 0, axis] = min(boxes[2 * box, 0, axis], boxes[2 * box + 1, 0, axis])
            boxes[box, 1, axis] = max(boxes[2 * box, 1, axis], boxes[2 * box + 1, 1, axis])


@njit(cache=True, fastmath=True, error_model="numpy")
def _cast_bundle(
    boxes: Floats,
    normals: Floats,
    corners: Floats,
    rays: Ints,
    origins: Floats,
    directions: Floats,
    reach: float,
    hits: Floats,
) -> None:
    lanes, bounds = np.zeros((3, 3, _BUNDLE)), np.empty((3, 4))
    for axis in range(3):
        low, high, least, most = 1e30, -1e30, 1e30, -1e30  # of the rays' points, and of their directions
        for lane, ray in enumerate(rays):
            start, along = origins[ray, axis], directions[ray, axis]
            low, high = min(low, start, start + reach * along), max(high, start, start + reach * along)
            least, most = min(least, along), max(most, along)
            lanes[axis, 0, lane], lanes[axis, 1, lane], lanes[axis, 2, lane] = start, along, 1 / (along or 1e-20)
            hits[ray, 0], hits[ray, 1 + axis], hits[ray, 4] = -1, 0, reach
        bounds[axis, 0], bounds[axis, 1], bounds[axis, 2], bounds[axis, 3] = low, high, least, most
    box = 1
    while box:
        apart, facing = -1.0, 0.0
        for axis in range(3):
            apart = max(apart, boxes[box, 0, axis] - bounds[axis, 1], bounds[axis, 0] - boxes[box, 1, axis])
            low, high, least, most = normals[box, 0, axis], normals[box, 1, axis], bounds[axis, 2], bounds[axis, 3]
            facing += min(low * least, low * most, high * least, high * most)
        if max(apart, facing) <= 0:
            if box < len(boxes) // 2:
                box *= 2
                continue
            chosen = _may_hit(boxes, normals, box, lanes, reach) & (1 << len(rays)) - 1
            while chosen:
                ray, triangles = rays[_trailing_zeros(chosen)], held(box, len(boxes), len(corners))
                hit = hit_among(corners, triangles, row(origins, ray), row(directions, ray), hits[ray, 4], True)
                if hit[0] >= 0:
                    hits[ray, 0], hits[ray, 1], hits[ray, 2], hits[ray, 3], hits[ray, 4] = hit
                chosen &= chosen - 1
        box = after(box)


@njit(cache=True, fastmath=True, forceinline=True)
def _may_hit(boxes: Floats, normals: Floats, box: int, lanes: Floats, reach: float) -> int:
    """A bit for each ray. lanes: along each axis, their origins, their directions, and one over those."""
    chosen = 0
    for lane in range(_BUNDLE):
        enter, leave, facing = 0.0, reach, 0.0
        for axis in range(3):
            origin, along, inverse = lanes[axis, 0, lane], lanes[axis, 1, lane], lanes[axis, 2, lane]
            low, high = (boxes[box, 0, axis] - origin) * inverse, (boxes[box, 1, axis] - origin) * inverse
            enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
            facing += min(normals[box, 0, axis] * along, normals[box, 1, axis] * along)
        chosen |= ((enter <= leave) & (facing < 0)) << lane
    return chosen


@njit(cache=True, parallel=True)
def _cast(
    boxes: Floats,
    normals: Floats,
    corners: Floats,
    rays: Ints,
    count: int,
    origins: Floats,
    directions: Floats,
    reach: float,
) -> Floats:
    hits = np.empty((len(rays), 5))
    for bundle in prange(count):
        own = rays[bundle * len(rays) // count : (bundle + 1) * len(rays) // count]
        _cast_bundle(boxes, normals, corners, own, origins, directions, reach, hits)
    return hits
