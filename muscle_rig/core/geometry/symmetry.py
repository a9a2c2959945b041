"""The plane about which a cloud of points is most nearly its own mirror image."""

from itertools import product

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats
from .surface import unit

_DIRECTIONS = unit(np.array([d for d in product((-1.0, 0.0, 1.0), repeat=3) if d > (0, 0, 0)]))


def mirror_plane(points: Floats, normals: Floats, weights: Floats, guess: Floats | None = None) -> Floats:
    """The plane (n, d), with n . x = d. points, normals: (P, 3). weights: (P,), where symmetry matters."""
    tree = KDTree(points)
    centre = np.average(points, 0, weights)
    variances, axes = np.linalg.eigh(np.cov(points.T, aweights=weights, ddof=0))
    size = np.sqrt(variances.sum())

    def samples(count: int) -> Floats:
        # Drawn by number, not by place, so that a moved copy draws the same ones.
        return points[np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.382) / count * weights.sum())] - centre

    def refined(plane: Floats, sources: Floats, steps: int) -> tuple[float, Floats]:
        """Gauss-Newton on the robust distance from each mirrored point to the nearest tangent plane."""
        for _ in range(steps):
            normal, heights = plane[:3], sources @ plane[:3] - plane[3]
            images = sources - 2 * heights[:, None] * normal
            distances, nearest = tree.query(images + centre)
            facing = normals[nearest]
            errors = np.einsum("pi,pi->p", images + centre - points[nearest], facing)
            along = (facing @ normal)[:, None]
            slopes = 2 * np.c_[(-heights[:, None] * facing - along * sources) / size, along]
            slopes[:, :3] -= np.outer(slopes[:, :3] @ normal, normal)
            trusted = slopes.T / (1 + (distances / (3 * distances.mean() + 1e-6 * size)) ** 2)
            step = np.linalg.solve(trusted @ slopes + 1e-4 * np.eye(4), -trusted @ errors)
            plane = np.r_[unit(normal + step[:3] / size), plane[3] + step[3]]
        return float(np.abs(errors).mean() + 0.2 * distances.mean()), plane

    if guess is None:
        few = samples(200)
        start = min((refined(np.r_[axes @ d, 0], few, 7) for d in _DIRECTIONS), key=lambda fit: fit[0])[1]
    else:
        start = np.r_[guess[:3], guess[3] - guess[:3] @ centre]
    plane = refined(start, samples(3000), 14)[1]
    return np.r_[plane[:3], plane[3] + plane[:3] @ centre]
