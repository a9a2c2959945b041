"""Points spread over a surface, and distances to the surface through them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Bools, Floats, Ints, Sparse
from .point_tree import PointTree
from .surface import Surface, unit


@dataclass(frozen=True)
class Samples:
    points: Floats  # (S, 3)
    normals: Floats  # (S, 3), smooth
    areas: Floats  # (S,)
    triangles: Ints  # (S,)
    blend: Sparse  # (S, V): values at the samples from values at the vertices
    spacing: float

    @cached_property
    def tree(self) -> PointTree:
        return PointTree(self.points)

    def select(self, chosen: Bools) -> "Samples":
        rows = np.flatnonzero(chosen)
        return Samples(
            self.points[rows],
            self.normals[rows],
            self.areas[rows],
            self.triangles[rows],
            self.blend[rows],
            self.spacing,
        )

    def nearest(self, points: Floats) -> Ints:
        return self.tree.query(points)[1]

    def signed_distances(self, points: Floats) -> tuple[Floats, Ints]:
        """Positive in front of the surface, (P,); and each point's nearest sample."""
        nearest = self.nearest(points)
        offsets = points - self.points[nearest]
        height = np.einsum("pi,pi->p", offsets, self.normals[nearest])
        # Close to the surface, the sideways step to the sample is not part of the distance.
        squared = np.maximum(np.einsum("pi,pi->p", offsets, offsets) - self.spacing**2 / 2, height**2)
        return np.copysign(np.sqrt(squared), height), nearest


def sample_surface(surface: Surface, spacing: float) -> Samples:
    """The centres of equal parts of each triangle, about `spacing` apart."""
    corners = surface.vertices[surface.triangles]
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    cuts = np.ceil(longest / (1.6 * spacing)).astype(int).clip(1)
    groups = [(np.flatnonzero(cuts == count), _part_centres(count)) for count in np.unique(cuts)]
    triangles = np.concatenate([np.repeat(members, len(centres)) for members, centres in groups])
    weights = np.concatenate([np.tile(centres, (len(members), 1)) for members, centres in groups])
    blend = blend_matrix(surface.triangles[triangles], weights, len(surface.vertices))
    areas = (np.linalg.norm(surface.area_vectors(), axis=1) / cuts**2)[triangles]
    return Samples(blend @ surface.vertices, unit(blend @ surface.vertex_normals()), areas, triangles, blend, spacing)


def blend_matrix(columns: Ints, weights: Floats, column_count: int) -> Sparse:
    """The matrix whose row p has weights[p] in columns[p]. Both are (P, C)."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(columns), column_count))


def _part_centres(cuts: int) -> Floats:
    """Barycentric centres of the cuts^2 parts of a triangle."""
    steps = np.indices((cuts, cuts)).reshape(2, -1).T
    upright, inverted = steps[steps.sum(axis=1) < cuts] + 1 / 3, steps[steps.sum(axis=1) < cuts - 1] + 2 / 3
    centres = np.vstack([upright, inverted]) / cuts
    return np.c_[centres, 1 - centres.sum(axis=1)]
