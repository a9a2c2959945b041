"""Bending a template smoothly onto a face. Both lie in the template's canonical frame, the face straightened."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.spatial.distance import cdist

from ..arrays import Floats
from ..geometry.samples import sample_surface
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from .relief import MIDDLE, centrality, view_of
from .template import Template

# How faces differ once they are straightened: by so many millimetres, over each of these distances.
_DIFFERENCES = ((12.0, 110.0), (4.0, 35.0), (1.5, 13.0))
_CENTRES, _SAMPLES, _PIXEL = 260, 3500, 1.0


class Pins(NamedTuple):
    """Points of the template whose places on the face are known."""

    sources: Floats  # (P, 3)
    targets: Floats  # (P, 3)
    errors: Floats  # (P, 3): to within so many millimetres along each axis


class Fit:
    """A Gaussian process, led by the distance between the skins, by their reliefs and by any pins."""

    def __init__(self, template: Template, skin: Surface, visible: Surface) -> None:
        samples = sample_surface(template.outer, 3.0)
        density = samples.areas * (centrality(samples.points) * (samples.points[:, 1] < 30) + 0.12)
        chosen = np.searchsorted(np.cumsum(density), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * density.sum())
        self._points, self._normals = samples.points[chosen], samples.normals[chosen]
        self._centres = _spread_out(self._points)
        self._basis, self._prior = _kernel(self._points, self._centres), _kernel(self._centres, self._centres)
        self._amounts = np.zeros((_CENTRES, 3))

        self._skin, self._tree, self._skin_normals = skin, TriangleTree(skin), skin.vertex_normals()
        self._own, self._view = view_of(template.visible, _PIXEL), view_of(visible, _PIXEL)
        in_front = np.abs(self._own.sample(self._own.points[..., 1], self._points) - self._points[:, 1]) < 1.5
        self._in_view = in_front * centrality(self._points) * (-self._normals[:, 1]).clip(0, 0.5) * 2

    def __call__(self, points: Floats) -> Floats:
        return points + _kernel(points, self._centres) @ self._amounts

    def settle(self, pins: list[Pins], blur: float, steps: int) -> None:
        """Some steps of Gauss-Newton. blur: the finest detail that counts, in millimetres."""
        relief, own = self._view.relief(blur), self._own.relief(blur)
        wanted, gradients = self._own.sample(own, self._points), np.moveaxis(self._view.gradients(relief), -1, 0)
        own_gradients = np.transpose(
            [self._own.sample(s, self._points) for s in np.moveaxis(self._own.gradients(own), -1, 0)]
        )
        for _ in range(steps):
            moves = self._basis @ self._amounts
            points = self._points + moves
            normals, heights, trust = self._heights(points, blur)
            along = (np.transpose([self._view.sample(gradient, points) for gradient in gradients]) + own_gradients) / 2
            errors = self._view.sample(relief, points) - wanted
            # Neighbouring samples err alike, so each counts for the less the coarser the detail is.
            rows = (
                (normals, heights, trust / (1.5 * blur) ** 2),
                (along, errors, self._in_view / (1 + (errors / 0.4) ** 2) / (0.3 * blur) ** 2),
            )
            stiffness = np.sum([w[:, None, None] * d[:, :, None] * d[:, None] for d, _, w in rows], axis=0)
            pulls = np.sum([(w * ((d * moves).sum(1) - e))[:, None] * d for d, e, w in rows], axis=0)
            self._amounts = self._solved(stiffness, pulls, pins)

    def _heights(self, points: Floats, blur: float) -> tuple[Floats, Floats, Floats]:
        """The face's normal nearest each point, the point's height above it there, and how far to trust those."""
        hits = self._tree.nearest(points, np.full(len(points), 40.0))
        corners = self._skin.triangles[hits.triangles]
        feet, normals = (
            np.einsum("pc,pci->pi", hits.barycentric, values[corners])
            for values in (self._skin.vertices, self._skin_normals)
        )
        normals = unit(normals)
        heights = ((points - feet) * normals).sum(1)
        beside = (hits.distances**2 - heights**2).clip(0)  # past the face's border
        agreement = (normals * self._normals).sum(1).clip(0) ** 4
        return normals, heights, agreement / (1 + (heights / (2 * blur)) ** 2 + beside / blur**2) ** 2

    def _solved(self, stiffness: Floats, pulls: Floats, pins: list[Pins]) -> Floats:
        """stiffness: (S, 3, 3). pulls: (S, 3)."""
        matrix, right = np.zeros((3, _CENTRES, 3, _CENTRES)), pulls.T @ self._basis
        for i in range(3):
            for j in range(i, 3):
                matrix[i, :, j] = matrix[j, :, i] = self._basis.T * stiffness[:, i, j] @ self._basis
            matrix[i, :, i] += self._prior + 1e-6 * np.eye(_CENTRES)
            for sources, targets, errors in pins:
                rows = _kernel(sources, self._centres) / errors[:, i, None]
                matrix[i, :, i] += rows.T @ rows
                right[i] += ((targets - sources) / errors)[:, i] @ rows
        return solve(matrix.reshape(3 * _CENTRES, -1), right.ravel(), assume_a="pos").reshape(3, -1).T


def _kernel(points: Floats, centres: Floats) -> Floats:
    """A sum of Matern kernels, (P, C)."""
    distances = np.sqrt(3) * cdist(points, centres)
    kernels = (size**2 * (1 + distances / reach) * np.exp(-distances / reach) for size, reach in _DIFFERENCES)
    return sum(kernels, np.zeros(1))


def _spread_out(points: Floats) -> Floats:
    """Each as far as can be from those before it; closer together near the middle of the face."""
    spacings = 1 + np.square(np.linalg.norm(points - MIDDLE + (0, 15, 0), axis=1) / 65)
    chosen, distances = [], np.full(len(points), 1e3)
    for _ in range(_CENTRES):
        chosen.append(points[(distances / spacings).argmax()])
        distances = np.minimum(distances, np.linalg.norm(points - chosen[-1], axis=1))
    return np.array(chosen)
