"""The skin as a picture of depths, seen from the front. Mouth and eyes are its pits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats
from ..geometry.parallel_rays import first_hits, water_levels
from ..geometry.surface import Surface
from .skin import Skin, Spots


@dataclass(frozen=True)
class Picture:
    x: Floats  # (X,)
    z: Floats  # (Z,)
    spots: Spots  # (X, Z)
    depths: Floats  # (X, Z): y, or inf

    @cached_property
    def levels(self) -> Floats:
        return water_levels(self.depths)

    def pits(self, depth: float) -> Bools:
        """Where water would stand deeper than this, holes included."""
        return self.depths > self.levels + depth

    def covered_by(self, surface: Surface) -> Bools:
        return first_hits(surface, _grid(self.x, self.z))[2].reshape(self.depths.shape) < self.depths


def steps(low: float, high: float, step: float) -> Floats:
    """The multiples of `step` in a range, so that mirrored ranges have mirrored pixels."""
    return np.arange(round(low / step), round(high / step) + 1) * step


def take_picture(skin: Skin, x: Floats, z: Floats, points: Floats | None = None) -> Picture:
    """points: (V, 3), the skin posed or turned; by default as it lies."""
    surface = skin.surface if points is None else Surface(points, skin.surface.triangles)
    hits, barycentric, depths = first_hits(surface, _grid(x, z))
    shape = len(x), len(z)
    triangles = np.where(hits < 0, -1, skin.triangles[hits])
    return Picture(x, z, Spots(triangles.reshape(shape), barycentric.reshape(*shape, 3)), depths.reshape(shape))


def from_side(side: float) -> Floats:
    """The rotation that turns the character's left, if `side` is positive, or else its right, to the front."""
    sign = np.sign(side)
    return np.array([[0, sign, 0], [-sign, 0, 0], [0, 0, 1]])


def _grid(x: Floats, z: Floats) -> Floats:
    return np.c_[np.repeat(x, len(z)), np.tile(z, len(x))]
