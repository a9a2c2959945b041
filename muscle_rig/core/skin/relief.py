"""The height of the skin over the chart, for each layer of lines at depth 1.

A crease pins the skin down as a stitch does a quilt, and between two it billows. So the height is that of a membrane
on a soft bed under line loads: a screened Poisson problem, which on the chart is one Fourier transform a region.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import map_coordinates

from ..arrays import Floats
from .chart import CORNER, SIZE
from .creases import STEP, Spacing, creases_of
from .regions import LAYERS, Region, load_regions

PIXELS, _SOFT_STEP = 1152, 3
_PITCH = SIZE / PIXELS
_REACH, _SWELL = 0.2, 0.5  # spacings: how far a crease pulls the skin down, and where that flesh comes up again
GAIN = 1.25  # makes up for the depth that the swell takes
_MARGIN = 1.9  # spacings: beyond this, a crease does nothing


@dataclass(frozen=True)
class Relief:
    """In mm; rows go up the chart."""

    sharp: Floats  # (PIXELS, PIXELS, LAYERS)
    soft: Floats  # blurred, for a mesh to carry, and with fewer pixels

    def heights(self, spots: Floats) -> Floats:
        """Of the sharp one, (P, LAYERS). spots: (P, 2), from 0 to 1."""
        at = spots.T[::-1] * PIXELS - 0.5
        return np.stack([map_coordinates(self.sharp[..., layer], at, order=1) for layer in range(LAYERS)], axis=1)


def draw_relief(seed: int, spacing: Spacing) -> Relief:
    sharp, soft = np.zeros((2, PIXELS, PIXELS, LAYERS), np.float32)
    for number, region in enumerate(load_regions()):
        window, pictures = _drawn(region, spacing, np.random.default_rng([seed, number]))
        for whole, picture in zip((sharp, soft), pictures):
            whole[(*window, region.layer)] += picture
    return Relief(sharp, soft[1::_SOFT_STEP, 1::_SOFT_STEP].copy())


def _drawn(region: Region, spacing: Spacing, random: np.random.Generator) -> tuple[tuple[slice, ...], list[Floats]]:
    creases = creases_of(region, spacing, random)
    apart = region.spacing * creases.widening
    pixels = ((creases.points - CORNER) / _PITCH - 0.5)[:, ::-1]
    low = np.floor(pixels.min(axis=0) - _MARGIN * apart / _PITCH).astype(int).clip(0)
    high = np.ceil(pixels.max(axis=0) + _MARGIN * apart / _PITCH).astype(int).clip(None, PIXELS)
    shape = [fft.next_fast_len(int(size), True) for size in high - low]
    waves = 2 * np.pi * fft.fftfreq(shape[0], _PITCH)[:, None], 2 * np.pi * fft.rfftfreq(shape[1], _PITCH)
    squared = (waves[0] ** 2 + waves[1] ** 2).astype(np.float32)

    def load(at: Floats, depths: Floats) -> Floats:
        return fft.rfft2(_scattered(at - low, depths * STEP / _PITCH**2, shape))

    # Alone, a line's furrow is depth * exp(-distance / reach).
    reach = _REACH * apart
    spectrum = -2 * reach * load(pixels, creases.depths) / (1 + reach**2 * squared)
    if region.overhang:
        beside = pixels + creases.sideways[:, ::-1] * 0.3 * apart / _PITCH
        spectrum += load(beside, region.overhang * creases.depths) * 0.6 * apart * _blur(squared, 0.24 * apart)
    spectrum *= GAIN * region.depth * creases.widening * (1 - _blur(squared, _SWELL * apart))
    blurs = max(region.rounding * apart, 0.7 * _PITCH), region.softness
    edge = np.outer(*(np.minimum(np.arange(size), np.arange(size)[::-1]).clip(0, 12) / 12 for size in high - low))
    pictures = [fft.irfft2(spectrum * _blur(squared, blur), shape)[: len(edge), : edge.shape[1]] for blur in blurs]
    return tuple(map(slice, low, high)), [picture * edge for picture in pictures]


def _blur(squared_waves: Floats, deviation: float) -> Floats:
    return np.exp(-0.5 * deviation**2 * squared_waves)


def _scattered(at: Floats, values: Floats, shape: list[int]) -> Floats:
    """Each shared between its four pixels."""
    picture, whole = np.zeros(shape, np.float32), np.floor(at).astype(int)
    for corner in np.ndindex(2, 2):
        pixels = np.clip(whole + corner, 0, np.subtract(shape, 1))
        np.add.at(picture, tuple(pixels.T), values * (1 - np.abs(at - whole - corner)).prod(axis=1))
    return picture
