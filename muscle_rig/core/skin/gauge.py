"""The strain of the skin, from the lengths of its triangles' sides. scene/skin/tension_nodes.py does the same."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.sparse import csr_array, diags_array

from ..arrays import Floats, Ints, Sparse
from ..geometry.samples import blend_matrix
from ..geometry.surface import Surface, unit
from ..geometry.winding import sides

BLURS = 16
MOST_STRAIN = 0.5  # of one triangle: slivers at the lids and lips reach any
SMOOTHING = 4.5  # mm: skin is stiff, and spreads what a key does to one row of vertices
_MOST_SHARE = 0.8  # that a vertex takes from its neighbours in one blur

Blur = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Gauge:
    rest: Surface

    def metrics(self, positions: Floats) -> Floats:
        """a.a, a.b and b.b of each triangle's first two sides, (T, 3)."""
        a, b = positions[self.rest.triangles.T[1:]] - positions[self.rest.triangles[:, 0]]
        return np.stack([np.einsum("ti,ti->t", *pair) for pair in ((a, a), (a, b), (b, b))], axis=1)

    def fibres(self, directions: Floats) -> Floats:
        """Directions in the triangles at rest, (T, L, 3), as multiples of their first two sides, (T, L, 2)."""
        a, b = self.rest.vertices[self.rest.triangles.T[1:]] - self.rest.vertices[self.rest.triangles[:, 0]]
        normals = np.cross(a, b)
        duals = np.stack([np.cross(b, normals), np.cross(normals, a)], 1) / (normals**2).sum(axis=1)[:, None, None]
        return np.einsum("tli,tsi->tls", unit(directions), duals)

    def compressions(self, positions: Floats, fibres: Floats) -> Floats:
        """Along each layer's fibre, (V, L). Negative where it is stretched."""
        (aa, ab, bb), p, q = self.metrics(positions).T[:, :, None], fibres[..., 0], fibres[..., 1]
        lengths = np.sqrt((p * p * aa + 2 * p * q * ab + q * q * bb).clip(0))
        return self.from_triangles @ (1 - lengths).clip(-MOST_STRAIN, MOST_STRAIN)

    def blur(self, deviations: Floats | float = SMOOTHING) -> Blur:
        """Of values at the vertices, as Blender's Blur Attribute node does it with `blur_weights`."""
        weights = self.blur_weights(deviations)
        around = diags_array(weights) @ self._neighbours + diags_array(np.ones(len(weights)))
        step = csr_array(diags_array(1 / around.sum(axis=1)) @ around)
        return lambda values: reduce(lambda blurred, _: step @ blurred, range(BLURS), values)

    def blur_weights(self, deviations: Floats | float = SMOOTHING) -> Floats:
        """Of each vertex's neighbours, (V,): less where edges are long, so that the blur's width is in mm."""
        shares = (2 * deviations**2 / BLURS / self.edge_lengths**2).clip(0, _MOST_SHARE)
        return shares / (1 - shares) / self._neighbours.sum(axis=1)

    @cached_property
    def edge_lengths(self) -> Floats:
        """The root mean square at each vertex, (V,)."""
        rows, columns = self._neighbours.nonzero()
        squared = ((self.rest.vertices[rows] - self.rest.vertices[columns]) ** 2).sum(axis=1)
        return np.sqrt(np.bincount(rows, squared) / np.bincount(rows))

    @cached_property
    def areas(self) -> Floats:
        """A third of its triangles', at each vertex, (V,)."""
        thirds = np.linalg.norm(self.rest.area_vectors(), axis=1).repeat(3) / 3
        return np.bincount(self.rest.triangles.ravel(), thirds)

    @cached_property
    def _neighbours(self) -> Sparse:
        ends: Ints = sides(self.rest.triangles)
        links = csr_array((np.ones(len(ends)), ends.T), shape=(len(self.rest.vertices),) * 2)
        return csr_array((links + links.T) > 0, dtype=float)

    @cached_property
    def from_triangles(self) -> Sparse:
        """Their mean at each vertex, (V, T)."""
        touching = blend_matrix(self.rest.triangles, np.ones(self.rest.triangles.shape), len(self.rest.vertices)).T
        return csr_array(diags_array(1 / touching.sum(axis=1)) @ touching)
