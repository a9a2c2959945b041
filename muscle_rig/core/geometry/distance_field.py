"""A smooth signed distance to a solid, as a cubic B-spline on a grid."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from ..arrays import Floats

FAR = 100.0
_UNMOVED = np.eye(3, 4)


@dataclass(frozen=True)
class DistanceField:
    origin: Floats  # (3,)
    spacing: float
    values: Floats  # (X, Y, Z), negative inside

    def evaluate(self, points: Floats, motion: Floats = _UNMOVED, reach: float = FAR) -> tuple[Floats, Floats]:
        """Distances, (P,), and their gradients, (P, 3). Off the grid, or well past `reach`, they are FAR and 0.

        motion: the solid's rigid motion, (3, 4).
        """
        to_grid = np.c_[motion[:, :3].T, -motion[:, 3] @ motion[:, :3] - self.origin] / self.spacing
        return _spline(self.values, to_grid, points, reach + 1.5 * self.spacing)


def tabulate(distance: Callable[[Floats], Floats], around: Floats, margin: float, spacing: float) -> DistanceField:
    """A field that reaches `margin` beyond the points `around`. Mirror images get mirrored grids."""
    low = np.floor((around.min(axis=0) - margin) / spacing) - 1
    shape = (np.ceil((around.max(axis=0) + margin) / spacing) + 2 - low).astype(int)
    points = (np.indices(shape).reshape(3, -1).T + low) * spacing
    return DistanceField(low * spacing, spacing, distance(points).reshape(shape).astype(np.float32))


@njit(cache=True, fastmath=True)
def _spline(values: Floats, to_grid: Floats, points: Floats, reach: float) -> tuple[Floats, Floats]:
    distances, gradients = np.full(len(points), FAR), np.zeros((len(points), 3))
    weight, slope, first, at = np.empty((3, 4)), np.empty((3, 4)), np.empty(3, np.int64), np.empty(3)
    for point in range(len(points)):
        on_grid, x, y, z = True, points[point, 0], points[point, 1], points[point, 2]
        for axis in range(3):
            at[axis] = to_grid[axis, 0] * x + to_grid[axis, 1] * y + to_grid[axis, 2] * z + to_grid[axis, 3]
            on_grid &= 1 <= at[axis] < values.shape[axis] - 2
        if not on_grid or values[int(at[0] + 0.5), int(at[1] + 0.5), int(at[2] + 0.5)] > reach:
            continue
        for axis in range(3):
            first[axis] = int(at[axis]) - 1
            t = at[axis] - first[axis] - 1
            s = 1 - t
            weight[axis, 0], weight[axis, 1] = s**3 / 6, 2 / 3 - t * t + t**3 / 2
            weight[axis, 3], weight[axis, 2] = t**3 / 6, 2 / 3 - s * s + s**3 / 2
            slope[axis, 0], slope[axis, 1] = -s * s / 2, 1.5 * t * t - 2 * t
            slope[axis, 3], slope[axis, 2] = t * t / 2, 2 * s - 1.5 * s * s
        total = along_x = along_y = along_z = 0.0
        for i in range(4):
            for j in range(4):
                column = column_slope = 0.0
                for k in range(4):
                    value = values[first[0] + i, first[1] + j, first[2] + k]
                    column += value * weight[2, k]
                    column_slope += value * slope[2, k]
                total += column * weight[0, i] * weight[1, j]
                along_x += column * slope[0, i] * weight[1, j]
                along_y += column * weight[0, i] * slope[1, j]
                along_z += column_slope * weight[0, i] * weight[1, j]
        distances[point] = total
        for axis in range(3):
            gradients[point, axis] = (
                along_x * to_grid[0, axis] + along_y * to_grid[1, axis] + along_z * to_grid[2, axis]
            )
    return distances, gradients
