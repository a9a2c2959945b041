"""A differentiable renderer: diffuse vertices under spherical-harmonic light, interpolated over the picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats, Ints, Sparse
from ...geometry.surface import normal_sums
from . import raster
from .light import shades
from .view import View


@dataclass(frozen=True)
class Look:
    light: Floats  # (9,)
    albedo: Floats  # (N, 3)
    # A coarse mesh's vertices miss the moles and hairs that show how the skin slides.
    detail: Floats  # (h, w): a factor on the albedo
    spots: Floats  # (N, 2): where the vertices lie in it


class Render:
    """What each pixel sees of a mesh. Derivatives hold that fixed, so they say nothing about silhouettes."""

    def __init__(self, positions: Floats, triangles: Ints, view: View, size: tuple[int, int]) -> None:
        """size: width and height."""
        self.positions, self.triangles, self.view = np.ascontiguousarray(positions, float), triangles, view
        self.points, depths = view.project(self.positions)
        self.seen, self.barycentric, self.depths = raster.rasterise(self.points, depths.copy(), triangles, *size)
        sums = normal_sums(self.positions, triangles)
        self._lengths = np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
        self._normals = sums / self._lengths
        self._turn = view.to_world @ view.head[:3, :3]

    @cached_property
    def world_normals(self) -> Floats:
        return self._normals @ self._turn.T

    def facing(self) -> Floats:
        """The cosine between each vertex's normal and the way to the camera, (N,)."""
        ways = self.view.eye - self.positions
        return np.einsum("pi,pi->p", ways, self._normals) / np.linalg.norm(ways, axis=1)

    def interpolate(self, values: Floats) -> Floats:
        """From (N, C) to (H, W, C)."""
        return raster.interpolate(self.seen, self.barycentric, self.triangles, np.ascontiguousarray(values, float))

    def sampling(self, weights: Floats) -> Sparse:
        """`interpolate` as a matrix, for the pixels that have weight, and times that weight. weights: (H, W)."""
        used = weights > 0
        shares, corners = self.barycentric[used] * weights[used, None], self.triangles[self.seen[used]]
        starts = np.arange(0, shares.size + 1, 3)
        return csr_array((shares.ravel(), corners.ravel(), starts), shape=(len(shares), len(self.positions)))

    def image(self, look: Look) -> Floats:
        """(H, W, 3)."""
        colours = look.albedo * shades(look.light, self.world_normals)[0][:, None]
        return self.interpolate(colours) * self._detail(look)[..., :1]

    def jacobian(self, look: Look, derivatives: Floats, weights: Floats) -> Floats:
        """The image's derivatives, (H, W, 3, D), from the positions', (N, 3, D), float32, times weights, (H, W)."""
        shade, gradient = shades(look.light, self.world_normals)
        gradient = gradient @ self._turn
        by_sums = (gradient - self._normals * np.einsum("pi,pi->p", gradient, self._normals)[:, None]) / self._lengths
        return raster.pixel_derivatives(
            self.seen,
            self.barycentric,
            weights.astype(np.float32),
            self.triangles,
            self.points,
            np.ascontiguousarray(look.albedo, float),
            shade,
            self._detail(look),
            self.view.pixel_derivatives(self.positions).astype(np.float32) @ derivatives,
            raster.shade_derivatives(self.positions, self.triangles, by_sums, derivatives),
        )

    def _detail(self, look: Look) -> Floats:
        return raster.look_up(self.seen, self.barycentric, self.triangles, self.points, look.spots, look.detail)
