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

    def drawn(count: int) -> Floats:
        """Weights for about so many points; drawn by number, not by place, so a moved copy draws the same ones."""
        return np.diff(np.floor(np.cumsum(np.r_[0, weights]) / weights.sum() * count + 0.382))

    def refined(plane: Floats, shares: Floats, steps: int) -> tuple[float, Floats]:
        """Gauss-Newton on the robust distance from each mirrored point to the nearest tangent plane."""
        sources, shares = points[shares > 0] - centre, shares[shares > 0] / shares.sum()
        for _ in range(steps):
            normal, heights = plane[:3], sources @ plane[:3] - plane[3]
            images = sources - 2 * heights[:, None] * normal
            distances, nearest = tree.query(images + centre)
            facing = normals[nearest]
            errors = np.einsum("pi,pi->p", images + centre - points[nearest], facing)
            along = (facing @ normal)[:, None]
            jacobian = 2 * np.c_[(-heights[:, None] * facing - along * sources) / size, along]
            jacobian[:, :3] -= np.outer(jacobian[:, :3] @ normal, normal)
            trusted = jacobian.T * shares / (1 + (distances / (3 * shares @ distances + 1e-6 * size)) ** 2)
            step = np.linalg.solve(trusted @ jacobian + 1e-7 * np.eye(4), -trusted @ errors)
            plane = np.r_[unit(normal + step[:3] / size), plane[3] + step[3]]
        return float(shares @ (np.abs(errors) + 0.2 * distances)), plane

    if guess is None:
        few = drawn(200)
        start = min((refined(np.r_[axes @ d, 0], few, 7) for d in _DIRECTIONS), key=lambda fit: fit[0])[1]
    else:
        start = np.r_[guess[:3], guess[3] - guess[:3] @ centre]
    plane = refined(start, drawn(2000), 8)[1]
    plane = refined(plane, drawn(40_000) if len(points) > 40_000 else weights, 6)[1]  # all, whatever their order
    return np.r_[plane[:3], plane[3] + plane[:3] @ centre]
