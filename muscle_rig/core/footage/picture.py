"""A frame of the plate as a pinhole with square pixels would have taken it."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numba import njit

from ..arrays import Bools, Floats
from .lens import Lens


@dataclass(frozen=True)
class Picture:
    colours: Floats  # (height, width, 3), float32, linear, top row first
    covered: Bools  # (height, width): false beyond the edge of a plate that is turned or undistorted


@dataclass(frozen=True)
class Framing:
    """How the pixels of the footage become those of the picture. Both count from the top left corner."""

    linear: Floats  # (2, 2), applied after the undistortion
    offset: Floats  # (2,)
    lens: Lens | None
    width: int
    height: int

    @property
    def spacing(self) -> Floats:
        """The pixels of the footage, across and down, in one of the picture."""
        return 1 / np.linalg.norm(self.linear, axis=0)

    def to_picture(self, pixels: Floats) -> Floats:
        return (self.lens.undistort(pixels) if self.lens else pixels) @ self.linear.T + self.offset

    def to_footage(self, pixels: Floats) -> Floats:
        ideal = (pixels - self.offset) @ np.linalg.inv(self.linear).T
        return self.lens.distort(ideal) if self.lens else ideal

    def picture(self, footage: Floats) -> Picture:
        """footage: (H, W, 3), linear."""
        across, down = np.moveaxis(self._sources, 2, 0)
        covered = (across >= 0) & (across <= footage.shape[1]) & (down >= 0) & (down <= footage.shape[0])
        colours = sampled(footage, self._sources, self.spacing)
        colours[~covered] = 0
        return Picture(colours, covered)

    @cached_property
    def _sources(self) -> Floats:
        pixels = np.stack(np.meshgrid(np.arange(self.width), np.arange(self.height)), -1) + 0.5
        return self.to_footage(pixels.reshape(-1, 2)).reshape(pixels.shape)


def sampled(image: Floats, pixels: Floats, spacing: Floats) -> Floats:
    """Colours, (..., 3), at pixels, (..., 2), that lie `spacing`, (2,), apart: finer detail is averaged away."""
    across, down = blocks = np.clip(spacing + 1e-3, 1, image.shape[1::-1]).astype(int)
    width, height = image.shape[1::-1] // blocks
    image = reduce(np.add, (image[row : height * down : down] for row in range(down)))
    image = reduce(np.add, (image[:, column : width * across : across] for column in range(across)))
    places = np.ascontiguousarray(pixels, float).reshape(-1, 2)
    return _bilinear(np.ascontiguousarray(image, np.float32), places, across, down).reshape(*pixels.shape[:-1], 3)


@njit(cache=True)
def _bilinear(sums: Floats, pixels: Floats, across: int, down: int) -> Floats:
    """sums: over blocks of so many pixels. Their edge goes on for ever. SciPy's takes ten times as long."""
    colours, (height, width, _) = np.empty((len(pixels), 3), np.float32), sums.shape
    for pixel in range(len(pixels)):
        x, y = pixels[pixel, 0] / across - 0.5, pixels[pixel, 1] / down - 0.5
        x, y = min(x, width - 1.0) if x > 0 else 0.0, min(y, height - 1.0) if y > 0 else 0.0
        left, top = int(x), int(y)
        right, bottom, x, y = min(left + 1, width - 1), min(top + 1, height - 1), x - left, y - top
        for channel in range(3):
            upper = (1 - x) * sums[top, left, channel] + x * sums[top, right, channel]
            lower = (1 - x) * sums[bottom, left, channel] + x * sums[bottom, right, channel]
            colours[pixel, channel] = ((1 - y) * upper + y * lower) / (across * down)
    return colours
