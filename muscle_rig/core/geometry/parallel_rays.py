"""What parallel rays along +Y meet first: an orthographic view from the front, at any points of the picture."""

import numpy as np
from numba import njit

from ..arrays import Floats, Ints
from .surface import Surface


def first_hits(surface: Surface, points: Floats) -> tuple[Ints, Floats, Floats]:
    """points: (P, 2), x and z. Returns triangles (P,), barycentrics (P, 3) and y (P,); -1, 0 and inf for a miss."""
    spots = np.ascontiguousarray(points.T)  # NumPy reduces long rows much faster than short ones
    low = spots.min(axis=1, keepdims=True)
    cell = max(np.ptp(spots, axis=1).max() / np.sqrt(len(points)), 1e-9)
    spots = (spots - low) / cell
    cells = spots.astype(np.int64)
    columns, rows = cells.max(axis=1) + 1
    numbers = cells[0] * rows + cells[1]
    order = np.argsort(numbers, kind="stable")
    starts = np.r_[0, np.cumsum(np.bincount(numbers, minlength=columns * rows))]
    x, y, z = surface.vertices.T
    vertices = np.stack([(x - low[0]) / cell, (z - low[1]) / cell, y], axis=1)
    return _scan(vertices, np.ascontiguousarray(surface.triangles, np.int64), spots, order, starts, rows)


@njit(cache=True)
def _scan(
    vertices: Floats, triangles: Ints, spots: Floats, order: Ints, starts: Ints, rows: int
) -> tuple[Ints, Floats, Floats]:
    hits, barycentric, depths = np.full(len(order), -1), np.zeros((len(order), 3)), np.full(len(order), np.inf)
    columns = (len(starts) - 1) // rows
    slack = 1e-6  # so that a ray along a shared edge cannot slip between its triangles
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        ax, az, ay = vertices[a, 0], vertices[a, 1], vertices[a, 2]  # one by one: a row would be a counted view
        bx, bz, by = vertices[b, 0], vertices[b, 1], vertices[b, 2]
        cx, cz, cy = vertices[c, 0], vertices[c, 1], vertices[c, 2]
        area = (bx - ax) * (cz - az) - (cx - ax) * (bz - az)
        left, right = max(min(ax, bx, cx) - slack, 0.0), min(max(ax, bx, cx) + slack, columns - 1e-9)
        bottom, top = max(min(az, bz, cz) - slack, 0.0), min(max(az, bz, cz) + slack, rows - 1e-9)
        if abs(area) < 1e-14 or left > right or bottom > top:
            continue
        for column in range(int(left), int(right) + 1):
            for slot in range(starts[column * rows + int(bottom)], starts[column * rows + int(top) + 1]):
                point = order[slot]
                x, z = spots[0, point] - ax, spots[1, point] - az
                v, w = (x * (cz - az) - (cx - ax) * z) / area, ((bx - ax) * z - x * (bz - az)) / area
                depth = ay + v * (by - ay) + w * (cy - ay)
                if min(v, w, 1 - v - w) >= -slack and depth < depths[point]:
                    hits[point], depths[point] = triangle, depth
                    barycentric[point, 0], barycentric[point, 1], barycentric[point, 2] = 1 - v - w, v, w
    return hits, barycentric, depths


@njit(cache=True)
def water_levels(depths: Floats) -> Floats:
    """The depth of the water's surface once rain has filled every pit of a picture of depths, (X, Z)."""
    columns, rows = depths.shape
    levels = depths.copy()
    for i in range(1, columns - 1):
        for j in range(1, rows - 1):
            levels[i, j] = -np.inf
    sweep, changed = 0, True
    while changed:
        sweep, changed = sweep + 1, False
        for a in range(1, columns - 1):
            i = a if sweep & 1 else columns - 1 - a
            for b in range(1, rows - 1):
                j = b if sweep & 2 else rows - 1 - b
                level = min(depths[i, j], max(levels[i - 1, j], levels[i + 1, j], levels[i, j - 1], levels[i, j + 1]))
                if level > levels[i, j]:
                    levels[i, j], changed = level, True
    return levels
