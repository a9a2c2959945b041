"""Points without polygons, (P, 3)."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Sparse
from .samples import blend_matrix
from .surface import Surface, tangents

_SLIVER = 30  # times the usual area: a triangle as large as that bridges a hole, or is a backdrop


def scattered(surface: Surface, count: int) -> tuple[Sparse, float]:
    """So many points, spread evenly by area, as blends of the vertices; and their spacing."""
    areas = np.linalg.norm(surface.area_vectors(), axis=1)
    ends = np.cumsum(areas.clip(0, _SLIVER * np.quantile(areas, 0.75)))
    corners = surface.triangles[np.searchsorted(ends, (np.arange(count) + 0.5) * ends[-1] / count)]
    shares = np.random.default_rng(0).dirichlet((1, 1, 1), count)
    return blend_matrix(corners, shares, len(surface.vertices)), float(np.sqrt(ends[-1] / count))


def splats(points: Floats, normals: Floats, radius: float) -> Surface:
    """A triangle across each point, so that a cloud can be looked at as a mesh can."""
    angles = np.radians([0, 120, 240])
    corners = points[:, None] + radius * np.c_[np.cos(angles), np.sin(angles)] @ tangents(normals)
    return Surface(corners.reshape(-1, 3), np.arange(3 * len(points)).reshape(-1, 3))


def plane_normals(offsets: Floats) -> Floats:
    """Of the planes that best fit groups of points, (..., 3). offsets: (..., P, 3), from each group's centre."""
    return np.linalg.eigh(offsets.swapaxes(-1, -2) @ offsets)[1][..., 0]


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
