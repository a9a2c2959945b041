"""Points without polygons, (P, 3)."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats


def thinned(points: Floats, cell: float) -> Floats:
    """One point for each cell of a grid."""
    cells = (np.floor(points / cell) % 2**20).astype(np.int64)
    return points[np.unique(cells @ (1, 2**20, 2**40), return_index=True)[1]]


def spread_out(points: Floats, count: int) -> list[int]:
    """The first point, and then each time the one furthest from those before it."""
    chosen, distances = list[int](), np.full(len(points), np.inf)
    for _ in range(count):
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def prominence(tree: KDTree, reach: float) -> tuple[Floats, Floats]:
    """Each point's distance from the plane of those within reach, (P,); and their variances, ascending, (P, 3)."""
    near = tree.sparse_distance_matrix(tree, reach, output_type="coo_matrix")
    near.data[:] = 1
    counts = np.bincount(near.row)[:, None]
    centred = tree.data - np.median(tree.data, axis=0)
    means = near @ centred / counts
    moments = (near @ (centred[:, :, None] * centred[:, None]).reshape(-1, 9) / counts).reshape(-1, 3, 3)
    variances, axes = np.linalg.eigh(moments - means[:, :, None] * means[:, None])
    return np.abs(((centred - means) * axes[:, :, 0]).sum(axis=1)), variances
