"""How far points lie off a bone."""

import numpy as np

from ..arrays import Floats
from ..geometry.point_tree import PointTree
from ..geometry.surface import Surface


class Clearance:
    def __init__(self, bone: Surface) -> None:
        self._points, self._normals, self._tree = bone.vertices, bone.vertex_normals(), PointTree(bone.vertices)

    def measure(self, points: Floats, reach: float = np.inf) -> tuple[Floats, Floats]:
        """Heights over the nearest bone, (P,), infinite beyond reach; and its normals, (P, 3)."""
        distances, nearest = self._tree.query(points, reach)
        heights = np.einsum("pi,pi->p", points - self._points[nearest], self._normals[nearest])
        return np.where(np.isfinite(distances), heights, np.inf), self._normals[nearest]
