"""Smooth patches through grids of points, and triangles over them."""

import numpy as np
from scipy.interpolate import CubicSpline

from ..arrays import Floats, Ints


def resampled(grid: Floats, counts: tuple[int, ...]) -> Floats:
    """A spline through the points, (A, B, ..., C), at so many places along each of the first axes."""
    for axis, count in enumerate(counts):
        if grid.shape[axis] == 1:
            grid = grid.repeat(count, axis)
        else:
            knots = np.linspace(0, 1, grid.shape[axis])
            grid = CubicSpline(knots, grid, axis=axis, bc_type="natural")(np.linspace(0, 1, count))
    return grid


def tube_triangles(numbers: Ints) -> Ints:
    """numbers: of the vertices, (..., rings, around), anticlockwise seen from the last ring. Returns (T, 3)."""
    turned = np.roll(numbers, -1, axis=-1)
    a, b, c, d = numbers[..., :-1, :], turned[..., :-1, :], turned[..., 1:, :], numbers[..., 1:, :]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
