"""The surface on which values on a grid change sign."""

import numpy as np

from ..arrays import Floats
from .surface import Surface


def surface_nets(values: Floats, origin: Floats, spacing: float) -> Surface:
    """A vertex in each cell that the surface crosses, and two triangles around each edge that it cuts.

    values: (X, Y, Z), negative inside, and positive on the grid's border.
    """
    inside, steps = values < 0, np.eye(3, dtype=int)
    cells, crossings = [], []
    for axis in range(3):
        starts = np.argwhere(np.diff(inside, axis=axis))
        first, second = values[tuple(starts.T)], values[tuple((starts + steps[axis]).T)]
        crossings.append(starts + (first / (first - second))[:, None] * steps[axis])
        a, b = steps[(axis + 1) % 3], steps[(axis + 2) % 3]
        around = np.ravel_multi_index(tuple((starts[:, None] - [a + b, b, 0 * a, a]).T), values.shape).T
        cells.append(np.where(first[:, None] < 0, around, around[:, ::-1]))
    corners = np.unique(np.concatenate(cells).ravel(), return_inverse=True)[1]
    sums = [np.bincount(corners, np.repeat(column, 4)) for column in np.concatenate(crossings).T]
    vertices = origin + spacing * np.transpose(sums / np.bincount(corners))
    return Surface(vertices, corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
