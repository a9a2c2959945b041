"""A frame of the plate as a pinhole with square pixels would have taken it."""

from dataclasses import dataclass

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

    def to_picture(self, pixels: Floats) -> Floats:
        return (self.lens.undistort(pixels) if self.lens else pixels) @ self.linear.T + self.offset

    def to_footage(self, pixels: Floats) -> Floats:
        ideal = (pixels - self.offset) @ np.linalg.inv(self.linear).T
        return self.lens.distort(ideal) if self.lens else ideal

    def picture(self, footage: Floats) -> Picture:
        """footage: (H, W, 3), linear."""
        columns, rows = np.meshgrid(np.arange(self.width) + 0.5, np.arange(self.height) + 0.5)
        sources = np.nan_to_num(self.to_footage(np.column_stack([columns.ravel(), rows.ravel()])), nan=-1)
        covered = ((sources >= 0) & (sources <= footage.shape[1::-1])).all(1).reshape(rows.shape)
        colours = sampled(footage, sources.reshape(*rows.shape, 2), 1 / np.linalg.norm(self.linear, axis=0))
        return Picture(colours * covered[:, :, None], covered)


def sampled(image: Floats, pixels: Floats, spacing: Floats) -> Floats:
    """Colours, (..., 3), at pixels, (..., 2), that lie `spacing`, (2,), apart: finer detail is averaged away."""
    blocks = np.clip(spacing + 1e-3, 1, image.shape[1::-1]).astype(int)
    if blocks.max() > 1:
        (across, down), (width, height) = blocks, image.shape[1::-1] // blocks
        image = image[: height * down].reshape(height, down, -1, 3).mean(1)
        image = image[:, : width * across].reshape(height, width, across, 3).mean(2)
    where = np.moveaxis(pixels / blocks - 0.5, -1, 0)[::-1]
    return np.stack([ndimage.map_coordinates(image[:, :, c], where, order=1, mode="nearest") for c in range(3)], -1)
