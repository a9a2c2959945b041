"""One person's creases in a region: lines that wander, fade, break off and overlap, as points on the chart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, map_coordinates

from ..arrays import Bools, Floats
from ..geometry.ramps import smoothstep
from ..geometry.surface import unit
from .regions import Region

STEP = 0.15  # mm between the points of a line
_GRID = 65  # places across a region, and along it
_MINOR_LENGTH = 0.35  # of the lines that lie between the main ones
_TAPER = 16.0  # mm over which a long line fades out
_NOISE_SIZE, _NOISE_SCALE = 2**12, 16  # samples: in all, and of one swing

Spacing = Callable[[Floats], Floats]  # at points on the chart, (..., 2): times the usual


@dataclass(frozen=True)
class Creases:
    points: Floats  # (P, 2)
    depths: Floats  # (P,), in the region's depth
    sideways: Floats  # (P, 2): unit vectors toward the region's last guide
    widening: float  # the mean spacing, times the usual


def creases_of(region: Region, spacing: Spacing, random: Generator) -> Creases:
    places, steps = region.places(_GRID), np.linspace(0, 1, _GRID)
    wider = spacing(places)
    phases, is_minor = _phases(places, region.spacing * wider, random)
    lines = _sampled(places, phases.ravel(), np.tile(steps, len(phases))).reshape(*phases.shape, 2)
    ways = np.cumsum(np.linalg.norm(np.diff(lines, axis=1, prepend=lines[:, :1]), axis=2), axis=1)
    pieces = [
        (line, *ends) for line, way in enumerate(ways) for ends in _pieces(way[-1], region, is_minor[line], random)
    ]
    counts = np.ceil(np.diff(np.array(pieces)[:, 1:]).ravel() / STEP).astype(int)
    line, first, last, luck, strength = (
        np.c_[pieces, random.uniform((0, 0.8), (1, 1.1), (len(pieces), 2))].repeat(counts, 0).T
    )
    mm, length = STEP * (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)), last - first
    # All lines end to end, so that one interpolation serves them.
    apart = 2 * ways.max()
    at, known = line * apart + first + mm, (ways + apart * np.arange(len(ways))[:, None]).ravel()
    across, along = (np.interp(at, known, values.ravel()) for values in np.broadcast_arrays(phases, steps))
    minor = is_minor[line.astype(int)]
    table = gaussian_filter1d(random.normal(size=_NOISE_SIZE), _NOISE_SCALE / 2, mode="wrap")

    def noise(scale: float, shift: float) -> Floats:
        """Each piece's own, of unit variance, and new every `scale` mm."""
        at = (luck + shift) * _NOISE_SIZE + mm * _NOISE_SCALE / scale
        return 2 * np.tanh(map_coordinates(table / table.std(), [at], order=1, mode="grid-wrap") / 2)

    to_last, tangent = (_sampled(slope, across, along) for slope in np.gradient(places, axis=(0, 1)))
    sideways = unit(tangent)[:, ::-1] * (1, -1)
    sideways *= np.sign((sideways * to_last).sum(axis=1, keepdims=True))
    stray = region.wander * region.spacing * (noise(20, 0) + 0.12 * noise(3.5, 0.3))
    fading = np.minimum(_faded(mm, length), _faded(first + mm, ways[line.astype(int), -1]))
    depths = strength * fading * np.exp(0.17 * noise(9, 0.6))
    depths *= np.interp(across, np.linspace(0, 1, len(region.shares)), region.shares) * np.where(minor, region.minor, 1)
    return Creases(_sampled(places, across, along) + sideways * stray[:, None], depths, sideways, float(wider.mean()))


def _phases(places: Floats, apart: Floats, random: Generator) -> tuple[Floats, Bools]:
    """How far across the region each line is, all along it, (N, _GRID); and which lie between the main ones."""
    # The mean width, so that lines fan out with the guides.
    counted = np.cumsum(np.linalg.norm(np.diff(places, axis=0), axis=2).mean() / apart, axis=0)
    counted -= counted[_GRID // 2]
    count = max(round(np.ptp(counted, axis=0).mean()), 1)
    mains = counted[[0, -1]].mean() + np.arange(count) - (count - 1) / 2 + random.uniform(-0.15, 0.15, count)
    lines = np.r_[mains, (mains[:, None] + random.uniform(0.25, 0.5, (count, 2)) * (-1, 1)).ravel()]
    courses = np.transpose([np.interp(lines, column, np.linspace(0, 1, _GRID)) for column in counted.T])
    return gaussian_filter1d(courses, 3, mode="nearest"), np.arange(len(lines)) >= count


def _pieces(whole: float, region: Region, is_minor: bool, random: Generator) -> Iterator[tuple[float, float]]:
    """Where each begins and ends, in mm. A main line's overlap, so that it seems to fork."""
    usual = region.length * (_MINOR_LENGTH if is_minor else 1)
    start = -random.uniform(0, 0.6) * usual * (usual < whole)
    while start < 0.9 * whole:
        end = start + usual * random.uniform(0.6, 1.4)
        first, last = max(start, random.uniform(0, 0.1) * whole), min(end, random.uniform(0.9, 1) * whole)
        if last - first > 0.35 * min(usual, whole):  # a stub would be a pit
            yield first, last
        gap = usual * (random.uniform(0.2, 1.2) if is_minor else random.uniform(-0.35, -0.1))
        start = end + max(gap, random.uniform(0.8, 1.8) * region.spacing - usual)


def _faded(mm: Floats, length: Floats) -> Floats:
    taper = np.minimum(0.5 * length, _TAPER)
    return smoothstep(np.minimum(mm, length - mm), -0.1 * taper, taper)


def _sampled(grid: Floats, across: Floats, along: Floats) -> Floats:
    at = np.array([across, along]) * (_GRID - 1)
    return np.stack([map_coordinates(grid[..., axis], at, order=1, mode="nearest") for axis in (0, 1)], axis=1)
