"""Closed surfaces through a sequence of rings."""

import numpy as np

from ..arrays import Floats
from .surface import Surface


def tube(rings: Floats) -> Surface:
    """rings: (R, P, 3). The rings' points come first, then the centres of the two caps."""
    numbers = np.arange(rings.size // 3).reshape(rings.shape[:2])
    ends = np.full((2, rings.shape[1]), [[numbers.size], [numbers.size + 1]])
    rows = np.vstack([ends[0], numbers, ends[1]])
    beside = np.roll(rows, -1, axis=1)
    lower = np.stack([rows[:-1], rows[1:], beside[1:]], axis=-1)[:-1]
    upper = np.stack([rows[:-1], beside[1:], beside[:-1]], axis=-1)[1:]
    vertices = np.vstack([rings.reshape(-1, 3), rings[[0, -1]].mean(axis=1)])
    triangles = np.concatenate([lower, upper]).reshape(-1, 3)
    outward = np.linalg.det(vertices[triangles]).sum() > 0
    return Surface(vertices, triangles if outward else triangles[:, ::-1].copy())
