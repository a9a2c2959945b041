"""A sheet's normal maps and masks, as bytes: (N, size, size, 3), with rows that go up."""

import numpy as np

from ..arrays import Floats, Ints
from ..geometry.surface import unit
from ..progress import Progress, Steps
from ..skin.regions import LAYERS
from ..skin.wrinkles import Wrinkles
from .texels import covered_texels, pad, uv_areas
from .unwrapping import Unwrapped

CHANNELS = 3  # masks in a picture. Browsers and engines multiply a colour by its alpha, so that is left out
_MARGIN = 6  # texels


def normal_maps(wrinkles: Wrinkles, skin: Unwrapped, square: Ints, size: int, is_green_up: bool) -> Steps[Ints]:
    """One for each layer of lines, at depth 1. square: the pictures' corner in UV space."""
    skin = skin[uv_areas(skin.uvs) != 0]
    pictures, is_covered = np.full((LAYERS, size, size, 3), (128, 128, 255), np.uint8), np.zeros((size, size), bool)
    chart = wrinkles.chart[skin.vertices]
    # What a step of one texel along U, and along V, does to a place on the chart and in space: (T, 2, ...).
    from_uv = np.linalg.inv(skin.uvs[:, 1:] - skin.uvs[:, :1]) / size
    chart_steps, steps = (from_uv @ (corners[:, 1:] - corners[:, :1]) for corners in (chart, skin.points))
    for texels in covered_texels(skin.uvs - square, size):
        yield Progress(float(texels.rows.max(initial=0)) / size, "Drawing the wrinkles")
        at, frames = texels.blend(chart), unit(texels.blend(skin.frames))
        # Differences across the whole texel, so that lines finer than one fade and do not alias.
        halves = chart_steps[texels.triangles].swapaxes(0, 1) / 2
        rises = np.stack([wrinkles.heights(at + half) - wrinkles.heights(at - half) for half in halves], axis=2)
        slopes = rises @ _gradients(steps[texels.triangles], frames[:, 2]) @ frames[:, :2].swapaxes(1, 2)
        normals = unit(np.dstack([slopes * (-1, -1 if is_green_up else 1), np.ones(slopes.shape[:2])]))
        pictures[:, texels.rows, texels.columns] = (128 + 127.5 * normals).clip(0, 255).swapaxes(0, 1)
        is_covered[texels.rows, texels.columns] = True
    pad(pictures, is_covered, _MARGIN)
    return pictures


def mask_pictures(masks: Floats, skin: Unwrapped, square: Ints, size: int) -> Steps[Ints]:
    """masks: (V, M), from 0 to 1."""
    masks = np.pad(masks, ((0, 0), (0, -masks.shape[1] % CHANNELS)))
    corners = masks.reshape(len(masks), -1, CHANNELS)[skin.vertices]
    pictures, is_covered = np.zeros((corners.shape[2], size, size, CHANNELS), np.uint8), np.zeros((size, size), bool)
    for texels in covered_texels(skin.uvs - square, size):
        yield Progress(float(texels.rows.max(initial=0)) / size, "Drawing the masks")
        pictures[:, texels.rows, texels.columns] = (0.5 + 255 * texels.blend(corners)).swapaxes(0, 1)
        is_covered[texels.rows, texels.columns] = True
    pad(pictures, is_covered, _MARGIN // 2)
    return pictures


def _gradients(steps: Floats, normals: Floats) -> Floats:
    """Of a height that rises by 1 over one of two steps, across the smooth normal, as in a bump map; (P, 2, 3)."""
    duals = np.stack([np.cross(steps[:, 1], normals), np.cross(normals, steps[:, 0])], axis=1)
    areas = np.einsum("pi,pi->p", steps[:, 0], duals[:, 0])
    return duals / np.where(areas, areas, np.inf)[:, None, None]
