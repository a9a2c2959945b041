"""A triangle mesh."""

from dataclasses import dataclass

import numpy as np
from numba import njit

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
        return _vertex_normals(
            np.ascontiguousarray(self.vertices, float), np.ascontiguousarray(self.triangles, np.int64)
        )


def unit(vectors: Floats) -> Floats:
    """The vectors at length 1; zero stays zero."""
    return vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-30)[..., None]


def tangents(normals: Floats) -> Floats:
    """Two unit vectors across each normal and each other, (P, 2, 3)."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    return np.stack([first, np.cross(normals, first)], axis=1)


@njit(cache=True)
def normal_sums(vertices: Floats, triangles: Ints) -> Floats:
    """At each vertex, twice the area vectors of its triangles, (V, 3)."""
    sums = np.zeros_like(vertices)
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        ax, ay, az = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        bx, by, bz = vertices[b, 0] - ax, vertices[b, 1] - ay, vertices[b, 2] - az
        cx, cy, cz = vertices[c, 0] - ax, vertices[c, 1] - ay, vertices[c, 2] - az
        for corner in a, b, c:
            sums[corner, 0] += by * cz - bz * cy
            sums[corner, 1] += bz * cx - bx * cz
            sums[corner, 2] += bx * cy - by * cx
    return sums


@njit(cache=True)
def _vertex_normals(vertices: Floats, triangles: Ints) -> Floats:
    sums = normal_sums(vertices, triangles)
    for vertex in range(len(sums)):
        scale = 1 / max(np.sqrt(sums[vertex, 0] ** 2 + sums[vertex, 1] ** 2 + sums[vertex, 2] ** 2), 1e-30)
        for axis in range(3):
            sums[vertex, axis] *= scale
    return sums
