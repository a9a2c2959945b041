"""What parallel rays meet first."""

import numpy as np
from numba import njit

from ..arrays import Floats, Ints
from .surface import Surface


def first_hits(surface: Surface, points: Floats) -> tuple[Ints, Floats, Floats]:
    """An orthographic view from the front, along +Y. points: (P, 2), x and z of the picture. See `scan`."""
    vertices, origins = np.array(surface.vertices[:, [0, 2, 1]], float, order="C"), np.full((len(points), 3), -np.inf)
    origins[:, :2] = points
    return scan(vertices, np.ascontiguousarray(surface.triangles, np.int64), origins, False)


@njit(cache=True, error_model="numpy")
def scan(vertices: Floats, triangles: Ints, origins: Floats, fronts_only: bool) -> tuple[Ints, Floats, Floats]:
    """Rays along the third axis. Returns triangles (P,), barycentrics (P, 3) and places on that axis (P,).

    They are -1, 0 and inf for a miss.
    """
    hits, barycentric, depths = np.full(len(origins), -1), np.zeros((len(origins), 3)), np.full(len(origins), np.inf)
    low_x, low_y, scale, columns, rows, starts, order = _binned(origins)
    slack = 1e-6  # so that a ray along a shared edge cannot slip between its triangles
    for triangle in range(len(triangles) if len(origins) else 0):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        ax, ay, az = vertices[a, 0], vertices[a, 1], vertices[a, 2]  # one by one: a row would be a counted view
        bx, by, bz = vertices[b, 0] - ax, vertices[b, 1] - ay, vertices[b, 2] - az
        cx, cy, cz = vertices[c, 0] - ax, vertices[c, 1] - ay, vertices[c, 2] - az
        area = bx * cy - cx * by
        if abs(area) * scale**2 < 1e-14 or (fronts_only and area > 0):
            continue
        left, right = (ax - low_x + min(0, bx, cx)) * scale - slack, (ax - low_x + max(0, bx, cx)) * scale + slack
        bottom, top = (ay - low_y + min(0, by, cy)) * scale - slack, (ay - low_y + max(0, by, cy)) * scale + slack
        left, right, bottom, top = max(left, 0), min(right, columns - 1e-9), max(bottom, 0), min(top, rows - 1e-9)
        if not (left <= right and bottom <= top):
            continue
        for column in range(int(left), int(right) + 1):
            for slot in range(starts[column * rows + int(bottom)], starts[column * rows + int(top) + 1]):
                ray = order[slot]
                x, y = origins[ray, 0] - ax, origins[ray, 1] - ay
                v, w = (x * cy - cx * y) / area, (bx * y - x * by) / area
                depth = az + v * bz + w * cz
                if min(v, w, 1 - v - w) >= -slack and origins[ray, 2] <= depth < depths[ray]:
                    hits[ray], depths[ray] = triangle, depth
                    barycentric[ray, 0], barycentric[ray, 1], barycentric[ray, 2] = 1 - v - w, v, w
    return hits, barycentric, depths


@njit(cache=True)
def _binned(points: Floats) -> tuple[float, float, float, int, int, Ints, Ints]:
    """A grid's low corner, its cells to a unit, its size; and where each cell begins in an order of the points."""
    low_x, low_y, high_x, high_y = 1e30, 1e30, -1e30, -1e30
    for p in range(len(points)):
        low_x, high_x = min(low_x, points[p, 0]), max(high_x, points[p, 0])
        low_y, high_y = min(low_y, points[p, 1]), max(high_y, points[p, 1])
    width, height = max(high_x - low_x, 0), max(high_y - low_y, 0)
    scale = np.sqrt(len(points)) / max(width, height, 1e-9)
    columns, rows = int(width * scale) + 1, int(height * scale) + 1
    cells, order = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    starts = np.zeros(columns * rows + 2, np.int64)
    for p in range(len(points)):
        column, row = int((points[p, 0] - low_x) * scale), int((points[p, 1] - low_y) * scale)
        cells[p] = min(max(column, 0), columns - 1) * rows + min(max(row, 0), rows - 1)  # even if it is not a number
        starts[cells[p] + 2] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for p in range(len(points)):
        order[starts[cells[p] + 1]] = p
        starts[cells[p] + 1] += 1
    return low_x, low_y, scale, columns, rows, starts, order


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
