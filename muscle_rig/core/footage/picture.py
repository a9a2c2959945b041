"""A frame of the plate as a pinhole with square pixels would have taken it."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import ndimage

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
        covered = ((self._sources >= 0) & (self._sources <= footage.shape[1::-1])).all(2)
        return Picture(sampled(footage, self._sources, self.spacing) * covered[:, :, None], covered)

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
    where = np.moveaxis(np.nan_to_num(pixels) / blocks - 0.5, -1, 0)[::-1]
    sums = [ndimage.map_coordinates(image[:, :, channel], where, order=1, mode="nearest") for channel in range(3)]
    return np.stack(sums, -1) / np.float32(across * down)
