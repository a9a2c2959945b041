"""A smooth signed distance to a solid, as a cubic B-spline on a grid."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from ..arrays import Floats

FAR = 100.0


@dataclass(frozen=True)
class DistanceField:
    origin: Floats  # (3,)
    spacing: float
    values: Floats  # (X, Y, Z), negative inside

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        """Distances, (P,), and their gradients, (P, 3). Off the grid they are FAR and 0."""
        distances, gradients = _spline(self.values, (points - self.origin) / self.spacing)
        return distances, gradients / self.spacing


def tabulate(distance: Callable[[Floats], Floats], around: Floats, margin: float, spacing: float) -> DistanceField:
    """A field that reaches `margin` beyond the points `around`. Mirror images get mirrored grids."""
    low = np.floor((around.min(axis=0) - margin) / spacing) - 1
    shape = (np.ceil((around.max(axis=0) + margin) / spacing) + 2 - low).astype(int)
    points = (np.indices(shape).reshape(3, -1).T + low) * spacing
    return DistanceField(low * spacing, spacing, distance(points).reshape(shape).astype(np.float32))


@njit(cache=True, fastmath=True)
def _spline(values: Floats, coordinates: Floats) -> tuple[Floats, Floats]:
    distances, gradients = np.full(len(coordinates), FAR), np.zeros((len(coordinates), 3))
    weight, slope, first = np.empty((3, 4)), np.empty((3, 4)), np.empty(3, np.int64)
    for point in range(len(coordinates)):
        on_grid = True
        for axis in range(3):
            on_grid &= 1 <= coordinates[point, axis] < values.shape[axis] - 2
        if not on_grid:
            continue
        for axis in range(3):
            first[axis] = int(coordinates[point, axis]) - 1
            t = coordinates[point, axis] - first[axis] - 1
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
        gradients[point, 0], gradients[point, 1], gradients[point, 2] = along_x, along_y, along_z
    return distances, gradients
