"""A differentiable renderer: diffuse vertices under spherical-harmonic light, interpolated over the picture."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats, Ints, Sparse
from . import raster
from .light import shades
from .view import View


class Render:
    """What each pixel sees of a mesh. Derivatives hold that fixed, so they say nothing about silhouettes."""

    def __init__(self, positions: Floats, triangles: Ints, view: View, size: tuple[int, int]) -> None:
        """size: width and height."""
        self.positions, self.triangles, self.view = np.ascontiguousarray(positions, float), triangles, view
        self.points, depths = view.project(self.positions)
        self.seen, self.barycentric, self.depths = raster.rasterise(self.points, depths.copy(), triangles, *size)
        sums = raster.normal_sums(self.positions, triangles)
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

    def image(self, light: Floats, albedo: Floats) -> Floats:
        """light: (9,). albedo: (N, 3). Returns (H, W, 3)."""
        return self.interpolate(albedo * shades(light, self.world_normals)[0][:, None])

    def jacobian(self, light: Floats, albedo: Floats, slopes: Floats, weights: Floats) -> Floats:
        """The image's derivatives, (H, W, 3, D), from the positions', (N, 3, D), float32, times weights, (H, W)."""
        shade, gradient = shades(light, self.world_normals)
        gradient = gradient @ self._turn
        by_sums = (gradient - self._normals * np.einsum("pi,pi->p", gradient, self._normals)[:, None]) / self._lengths
        return raster.pixel_slopes(
            self.seen,
            self.barycentric,
            weights.astype(np.float32),
            self.triangles,
            self.points,
            np.ascontiguousarray(albedo, float),
            shade,
            self.view.pixel_slopes(self.positions).astype(np.float32) @ slopes,
            raster.shade_slopes(self.positions, self.triangles, by_sums, slopes),
        )
