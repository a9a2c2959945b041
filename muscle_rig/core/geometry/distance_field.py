"""A smooth signed distance to a solid, as a cubic B-spline on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numba import njit

from ..arrays import Floats

Toward: TypeAlias = tuple[Floats, float]  # other values on the same grid, and the share of the way to them
Four: TypeAlias = tuple[float, float, float, float]
Basis: TypeAlias = tuple[Four, Four]  # the weights of four knots, and their slopes

FAR = 100.0
_UNMOVED = np.eye(3, 4)


@dataclass(frozen=True)
class DistanceField:
    origin: Floats  # (3,)
    spacing: float
    values: Floats  # (X, Y, Z), negative inside

    def evaluate(
        self, points: Floats, motion: Floats = _UNMOVED, reach: float = FAR, toward: Toward | None = None
    ) -> tuple[Floats, Floats]:
        """Distances, (P,), and their gradients, (P, 3). Off the grid, or well past `reach`, they are FAR and 0.

        motion: the solid's rigid motion, (3, 4).
        """
        to_grid = np.empty((3, 4))
        to_grid[:, :3], to_grid[:, 3] = motion[:, :3].T, -motion[:, 3] @ motion[:, :3] - self.origin
        others, share = toward or (self.values, 0.0)
        return _spline(self.values, others, share, to_grid / self.spacing, points, reach + 1.5 * self.spacing)


def tabulate(distance: Callable[[Floats], Floats], around: Floats, margin: float, spacing: float) -> DistanceField:
    """A field that reaches `margin` beyond the points `around`. Mirror images get mirrored grids."""
    low = np.floor((around.min(axis=0) - margin) / spacing) - 1
    shape = (np.ceil((around.max(axis=0) + margin) / spacing) + 2 - low).astype(int)
    points = (np.indices(shape).reshape(3, -1).T + low) * spacing
    return DistanceField(low * spacing, spacing, distance(points).reshape(shape).astype(np.float32))


@njit(cache=True, fastmath=True, forceinline=True)
def _basis(t: float) -> Basis:
    s = 1 - t
    weights = s**3 / 6, 2 / 3 - t * t + t**3 / 2, 2 / 3 - s * s + s**3 / 2, t**3 / 6
    return weights, (-s * s / 2, 1.5 * t * t - 2 * t, 2 * s - 1.5 * s * s, t * t / 2)


@njit(cache=True, fastmath=True, forceinline=True)
def _dot(a: Four, b: Four) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@njit(cache=True, fastmath=True, forceinline=True)
def _knots(values: Floats, first: int, stride: int) -> Four:
    one, step = np.uint64(first), np.uint64(stride)
    return values[one], values[one + step], values[one + step + step], values[one + step + step + step]


@njit(cache=True, fastmath=True, forceinline=True)
def _sheet(values: Floats, first: int, stride: int, y: Basis, z: Basis) -> tuple[float, float, float]:
    """The spline in one plane of knots, and its slopes along y and z."""
    a, b = _knots(values, first, stride), _knots(values, first + 1, stride)
    c, d = _knots(values, first + 2, stride), _knots(values, first + 3, stride)
    line = _dot(a, y[0]), _dot(b, y[0]), _dot(c, y[0]), _dot(d, y[0])
    slopes = _dot(a, y[1]), _dot(b, y[1]), _dot(c, y[1]), _dot(d, y[1])
    return _dot(line, z[0]), _dot(slopes, z[0]), _dot(line, z[1])


@njit(cache=True, fastmath=True)
def _spline(
    values: Floats, others: Floats, share: float, to_grid: Floats, points: Floats, reach: float
) -> tuple[Floats, Floats]:
    distances, gradients = np.full(len(points), FAR), np.zeros((len(points), 3))
    (width, depth, height), own, other = values.shape, values.ravel(), others.ravel()
    for point in range(len(points)):
        px, py, pz = points[point, 0], points[point, 1], points[point, 2]
        x = to_grid[0, 0] * px + to_grid[0, 1] * py + to_grid[0, 2] * pz + to_grid[0, 3]
        y = to_grid[1, 0] * px + to_grid[1, 1] * py + to_grid[1, 2] * pz + to_grid[1, 3]
        z = to_grid[2, 0] * px + to_grid[2, 1] * py + to_grid[2, 2] * pz + to_grid[2, 3]
        if not (1 <= x < width - 2 and 1 <= y < depth - 2 and 1 <= z < height - 2):
            continue
        nearest = np.uint64((int(x + 0.5) * depth + int(y + 0.5)) * height + int(z + 0.5))
        if own[nearest] + share * (other[nearest] - own[nearest]) > reach:
            continue
        (weights, slopes), by_y, by_z = _basis(x - int(x)), _basis(y - int(y)), _basis(z - int(z))
        first = ((int(x) - 1) * depth + int(y) - 1) * height + int(z) - 1
        total = along_x = along_y = along_z = 0.0
        for i in range(4):
            sheet, sheet_y, sheet_z = _sheet(own, first + i * depth * height, height, by_y, by_z)
            if share:
                far, far_y, far_z = _sheet(other, first + i * depth * height, height, by_y, by_z)
                sheet += share * (far - sheet)
                sheet_y += share * (far_y - sheet_y)
                sheet_z += share * (far_z - sheet_z)
            total, along_x = total + sheet * weights[i], along_x + sheet * slopes[i]
            along_y, along_z = along_y + sheet_y * weights[i], along_z + sheet_z * weights[i]
        distances[point] = total
        for axis in range(3):
            gradients[point, axis] = (
                along_x * to_grid[0, axis] + along_y * to_grid[1, axis] + along_z * to_grid[2, axis]
            )
    return distances, gradients
