"""Triangles in UV space, as texels. Rows go up, as in Blender's images."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..arrays import Bools, Floats, Ints
from ..fitting.footage.raster import rasterise

_STRIP = 2**18  # texels at a time
_INSIDE = 1e-6  # a barycentric below this is on an edge, which neighbours share


class Texels(NamedTuple):
    rows: Ints  # (P,)
    columns: Ints
    triangles: Ints
    barycentrics: Floats  # (P, 3)

    def blend(self, corners: Floats) -> Floats:
        """Values at the triangles' corners, (T, 3, ...), at the texels, (P, ...)."""
        return np.einsum("pc,pc...->p...", self.barycentrics, corners[self.triangles])


def covered_texels(uvs: Floats, size: int) -> Iterator[Texels]:
    """Those of the unit square whose centres the triangles cover, a strip at a time. uvs: (T, 3, 2)."""
    height = min(size, _STRIP // size)
    for first in range(0, size, height):
        seen, barycentrics = _drawn(uvs * size - (0, first), size, min(height, size - first))
        rows, columns = np.nonzero(seen >= 0)
        yield Texels(rows + first, columns, seen[rows, columns], barycentrics[rows, columns])


def coverage(uvs: Floats, size: int) -> tuple[Bools, Bools]:
    """The texels that are in any triangle, and those inside more than one; each (size, size)."""
    (first, inside), (last, _) = (_drawn(own * size, size, size) for own in (uvs, uvs[::-1]))
    return first >= 0, (inside.min(axis=2) > _INSIDE) & (first != len(uvs) - 1 - last)


def pad(pictures: Ints, is_covered: Bools, margin: int) -> None:
    """Spread the islands' edges, so that filtering reads no empty texel. pictures: (N, size, size, 3)."""
    if is_covered.any():
        distances, nearest = distance_transform_edt(~is_covered, return_indices=True)
        beside = ~is_covered & (distances <= margin)
        pictures[:, beside] = pictures[:, nearest[0][beside], nearest[1][beside]]


def uv_areas(uvs: Floats) -> Floats:
    """(T,); negative where a triangle is mirrored."""
    first, second = uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]
    return (first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2


def _drawn(corners: Floats, width: int, height: int) -> tuple[Ints, Floats]:
    """The earliest triangle at each texel, or -1, and the barycentrics in it."""
    numbers = np.arange(3 * len(corners)).reshape(-1, 3)
    return rasterise(corners.reshape(-1, 2).astype(float), 1.0 + numbers.ravel() // 3, numbers, width, height)[:2]
