"""A triangle mesh."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints


@dataclass(frozen=True)
class Surface:
    vertices: Floats  # (V, 3)
    triangles: Ints  # (T, 3), anticlockwise seen from outside

    def area_vectors(self) -> Floats:
        """Each triangle's normal times its area, (T, 3)."""
        a, b, c = self.vertices[self.triangles.T]
        return np.cross(b - a, c - a) / 2

    def vertex_normals(self) -> Floats:
        sums = np.zeros((len(self.vertices), 3))
        np.add.at(sums, self.triangles, self.area_vectors()[:, None])
        return unit(sums)


def unit(vectors: Floats) -> Floats:
    """The vectors at length 1; zero stays zero."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30)
