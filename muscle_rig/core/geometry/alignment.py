"""Similarities as (4, 4) matrices, and the one that best carries some points onto others."""

import numpy as np

from ..arrays import Floats


def similarity(linear: Floats, source: Floats, target: Floats) -> Floats:
    """The map with this linear part, (3, 3), that takes the point `source` to `target`."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, target - linear @ source
    return matrix


def transformed(matrix: Floats, points: Floats) -> Floats:
    """matrix: (4, 4) or (3, 4). points: (..., 3)."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def best_rotations(covariances: Floats) -> Floats:
    """Kabsch's rotations, (..., 3, 3), from the sums of target times source transposed."""
    left, _, right = np.linalg.svd(covariances)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def procrustes(sources: Floats, targets: Floats) -> Floats:
    """The similarity that carries sources, (P, 3), nearest to targets."""
    a, b = sources - sources.mean(0), targets - targets.mean(0)
    return similarity(best_rotations(b.T @ a) * np.linalg.norm(b) / np.linalg.norm(a), sources.mean(0), targets.mean(0))
