"""The part of the plate that holds the face, at a stated size of pixel. So the plate's own size does not matter."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from scipy import ndimage

from ...arrays import Bools, Floats
from ...footage.curves import Curve
from ...footage.picture import Picture
from . import raster
from .renderer import Render
from .view import View

_MARGIN = 6.0  # mm
_OPENINGS = ("lips_inner", "eye.L", "eye.R")
_AROUND_OPENINGS = 2.0  # mm of lashes and wet lip
_BURNT_OUT = 0.98


@dataclass(frozen=True)
class Window:
    colours: Floats  # (H, W, 3)
    usable: Bools  # (H, W): in the plate, not burnt out, and neither an eye nor the inside of the mouth
    corner: Floats  # (2,), in the plate's pixels
    spacing: float  # of its pixels, in the plate's

    def render(self, positions: Floats, triangles: Floats, view: View) -> Render:
        shrinking = np.diag([1, 1, self.spacing]) - np.outer([*self.corner, 0], (0, 0, 1))
        intrinsics = shrinking @ view.intrinsics / self.spacing
        height, width = self.usable.shape
        return Render(positions, triangles, replace(view, intrinsics=intrinsics), (width, height))


def cut_window(picture: Picture, curves: dict[str, Curve], view: View, skin: Floats, pixel_size: float) -> Window:
    """Around the skin, (P, 3). pixel_size: in mm at the face; never less than the plate's own."""
    spacing, size = max(pixel_size / view.pixel_size, 1), np.array(picture.covered.shape[::-1])
    pixels, margin = view.project(skin)[0], _MARGIN / view.pixel_size
    corner = np.floor(pixels.min(0) - margin).clip(0, size - 1)
    width, height = np.ceil(((pixels.max(0) + margin).clip(max=size) - corner) / spacing).clip(1).astype(int)
    (across, columns), (down, rows) = (_averaging(*axis, spacing) for axis in zip(corner, (width, height), size))
    layers = _unspoilt(*(np.ascontiguousarray(own[rows, columns]) for own in (picture.colours, picture.covered)))
    shrunk = across @ (down @ layers.reshape(len(layers), -1)).reshape(height, -1, 4)

    openings = np.zeros((height, width), bool)
    for name in curves.keys() & _OPENINGS:
        openings |= _inside((curves[name].points - corner) / spacing, width, height)
    reach = max(round(_AROUND_OPENINGS / (spacing * view.pixel_size)), 1)
    usable = (shrunk[..., 3] > 0.98) & ~ndimage.binary_dilation(openings, iterations=reach)
    return Window(shrunk[..., :3], usable, corner, spacing)


@njit(cache=True)
def _unspoilt(colours: Floats, covered: Bools) -> Floats:
    """Each pixel's colour and a 1, (H, W, 4); zeros where it says nothing."""
    layers = np.zeros((*covered.shape, 4), np.float32)
    for row in range(len(layers)):
        for column in range(layers.shape[1]):
            red, green, blue = colours[row, column, 0], colours[row, column, 1], colours[row, column, 2]
            if covered[row, column] and np.isfinite(red + green + blue) and min(red, green, blue) <= _BURNT_OUT:
                for layer, value in enumerate((red, green, blue)):
                    layers[row, column, layer] = value
                layers[row, column, 3] = 1
    return layers


def _averaging(start: float, count: int, size: int, spacing: float) -> tuple[Floats, slice]:
    """The share that each of the plate's pixels has in each of the window's, along one axis; and which those are."""
    edges = start + spacing * np.arange(count + 1)
    used = np.arange(int(start), min(int(np.ceil(edges[-1])), size))
    shares = np.diff((edges[:, None] - used).clip(0, 1), axis=0) / spacing
    return shares.astype(np.float32), slice(used[0], used[-1] + 1)


def _inside(loop: Floats, width: int, height: int) -> Bools:
    """The pixels in a loop that is seen whole from its middle, and those on it, so that closed lips count too."""
    count = len(loop)
    fan = np.c_[np.full(count, count), np.arange(count), np.roll(np.arange(count), -1)]
    inside = raster.rasterise(np.r_[loop, [loop.mean(0)]], np.ones(count + 1), fan, width, height)[0] >= 0
    on = np.linspace(loop, np.roll(loop, -1, axis=0), 16).reshape(-1, 2).astype(int)
    on = on[((on >= 0) & (on < (width, height))).all(1)]
    inside[on[:, 1], on[:, 0]] = True
    return inside
