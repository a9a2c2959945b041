"""The volume of the procedural head's lips, from the skin alone."""

from functools import cache

import numpy as np
from scipy.spatial import Delaunay

from heads import procedural_head, procedural_part_vertices
from muscle_rig.core.registration.average_head import line_of_lips


@cache
def lip_tets():
    """Tetrahedra between the skin's own vertices that fill both lips, all of positive volume; (T, 4)."""
    head, skin = procedural_head(), procedural_part_vertices()["skin"]
    points = 1000 * head.neutral[skin]
    x, y, z = points.T
    height = z - line_of_lips(x)
    near = (abs(x) < 24.5) & (y < -5) & (abs(height) < 16)
    lips = (np.flatnonzero(near & (side * height > 0)) for side in (-1, 1))
    tets = np.concatenate([lip[Delaunay(points[lip]).simplices] for lip in lips])
    triangles = points[head.triangles[(head.triangles < len(skin)).all(axis=1)]]
    tets = tets[[_winding_number(centre, triangles) > 0.5 for centre in points[tets].mean(axis=1)]]
    return np.where(_volumes(points, tets)[:, None] > 0, tets, tets[:, [1, 0, 2, 3]])


def worst_volume_change(frames):
    """In per cent of the first frame's. frames: (F, V, 3), numbered as the procedural head."""
    volumes = np.array([_volumes(points, lip_tets()).sum() for points in frames])
    return float(100 * np.abs(volumes / volumes[0] - 1).max())


def _volumes(points, tets):
    return np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]]) / 6


def _winding_number(point, triangles):
    a, b, c = (corner / np.linalg.norm(corner, axis=1, keepdims=True) for corner in (triangles - point).swapaxes(0, 1))
    return np.arctan2((a * np.cross(b, c)).sum(axis=1), 1 + (a * b + b * c + c * a).sum(axis=1)).sum() / (2 * np.pi)
