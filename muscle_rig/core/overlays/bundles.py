"""The sheets as bundles of fibres, each a thin closed strand."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.sparse import block_diag

from ..anatomy.muscles import line_lengths
from ..arrays import Floats, Ints, Sparse
from ..geometry.patches import tube_triangles
from ..geometry.ramps import smoothstep
from ..geometry.samples import blend_matrix
from ..geometry.surface import Surface, unit
from .envelope import outward
from .models import Model, Substance, joined
from .sheets import ACROSS, ALONG, Sheet

_PITCH, _STEP = 1.35, 3.0  # mm between bundles, and between the rings of one
_LEAST_BUNDLES, _LEAST_RINGS = 4, 12
_RELIEF = 0.32  # mm: how far a bundle's crest stands above its sheet
# A bundle's cross-section: across, in pitches; up, in half thicknesses and in reliefs; and the darkness there.
_SECTION = np.array([(0, 1, 1, 0), (0.62, 1, -1, 0.45), (0, -1, -1.5, 0.3), (-0.62, 1, -1, 0.45)])
_SIDEWAYS, _UP, _CREST, _GROOVE = _SECTION.T
_WANDER, _MOTTLE, _FRAYING = 0.25, 0.35, 0.035  # how bundles differ: in pitches, in darkness, in shares of the length
_SWELLING = 0.6  # of the thickness, at full activation
_MOSTLY_TENDON = 0.7
_DEGREE = 2


class _Strands(NamedTuple):
    blend: Sparse  # (V, ALONG * ACROSS): each vertex's place on the sheet
    heights: Floats  # (V,), above it
    darkness: Floats  # (V,)
    tendon: Floats  # (V,)
    triangles: Ints


class Bundles:
    def __init__(self, sheets: Sequence[Sheet], names: Sequence[str]) -> None:
        grids = np.array([sheet.grid for sheet in sheets])
        facing = np.einsum("mabi,mabi->m", _normals(grids), outward(grids))
        self._sides = np.where(facing < 0, -1, 1)
        # The two sides get the same grain, so that fibres meet at the midline.
        seeds = (zlib.crc32(name.rsplit(".", 1)[0].encode()) for name in names)
        strands = [_strands(*each) for each in zip(sheets, self._sides, seeds)]
        self._blend = block_diag([own.blend for own in strands], "csr")
        self._heights = np.concatenate([own.heights for own in strands])
        self.muscle_of_vertex = np.repeat(np.arange(len(sheets)), [len(own.heights) for own in strands])
        tendon = np.concatenate([own.tendon for own in strands])
        triangles = joined([Surface(own.heights, own.triangles) for own in strands]).triangles
        self.model = Model(
            Surface(self.vertices(grids, np.zeros(len(sheets))), triangles),
            np.where(tendon[triangles].mean(axis=1) > _MOSTLY_TENDON, Substance.TENDON, Substance.MUSCLE),
            np.concatenate([own.darkness for own in strands]),
            tendon,
        )

    def vertices(self, grids: Floats, activations: Floats) -> Floats:
        """On the posed sheets, (M, ALONG, ACROSS, 3)."""
        swelling = 1 + _SWELLING * np.outer(activations, np.sin(np.linspace(0, np.pi, ALONG)))
        ups = _normals(grids) * (self._sides[:, None] * swelling)[..., None, None]
        return self._blend @ grids.reshape(-1, 3) + self._heights[:, None] * (self._blend @ ups.reshape(-1, 3))


def _normals(grids: Floats) -> Floats:
    return unit(np.cross(np.gradient(grids, axis=1), np.gradient(grids, axis=2)))


def _strands(sheet: Sheet, side: int, seed: int) -> _Strands:
    """Arrays here are (bundles, rings, corners)."""
    count = max(round(float(np.quantile(line_lengths(sheet.grid), 0.75)) / _PITCH), _LEAST_BUNDLES)
    rings = max(round(float(line_lengths(sheet.grid[:, ACROSS // 2])) / _STEP), _LEAST_RINGS)
    noise = np.random.default_rng(seed).uniform(-1, 1, (count, 8, 1, 1)).swapaxes(0, 1)
    share = np.linspace(0, 1, rings)[:, None]
    first, last = _FRAYING * np.abs(noise[0]), 1 - _FRAYING * np.abs(noise[1]) * (not sheet.meets)
    along = first + (last - first) * share
    girth = np.ones((rings, 1))
    girth[0], girth[-1] = 0.1, 1 if sheet.meets else 0.1
    # Bundles weave a little, in and out and from side to side.
    wander, rise = (np.sin(np.pi * (phase + (2 + noise[2]) * (1 - share))) for phase in noise[3:5])
    middles = (np.arange(count)[:, None, None] + 0.5 + _WANDER * wander) / count
    across = (middles + girth * _SIDEWAYS / count).clip(0, 1)
    at_origin, at_insertion = (length * (1 + 0.3 * fray) for length, fray in zip(sheet.tendons, noise[5:7]))
    tendon = np.maximum(_tendon(along, at_origin), _tendon(1 - along, at_insertion))
    relief = _RELIEF * (1 - 0.6 * tendon) * (_CREST * girth + 0.5 * rise)
    heights = sheet.half_thickness(along, across) * _UP + relief
    darkness = (_GROOVE + _MOTTLE * (2 + noise[7] - rise) / 4) * (1 - 0.6 * tendon)
    triangles = tube_triangles(np.arange(across.size).reshape(across.shape))
    along, tendon = (np.broadcast_to(values, across.shape).ravel() for values in (along, tendon))
    blend = _spline_blend(along, across.ravel())
    return _Strands(blend, heights.ravel(), darkness.ravel(), tendon, triangles[:, ::-side])


def _tendon(from_end: Floats, length: Floats) -> Floats:
    return smoothstep(from_end, 1.4 * length, 0.6 * length - 1e-9)


def _spline_blend(along: Floats, across: Floats) -> Sparse:
    rows, columns = _basis(along, ALONG), _basis(across, ACROSS)
    indices = ACROSS * rows.indices.reshape(len(along), -1, 1) + columns.indices.reshape(len(along), 1, -1)
    weights = rows.data.reshape(len(along), -1, 1) * columns.data.reshape(len(along), 1, -1)
    return blend_matrix(indices.reshape(len(along), -1), weights.reshape(len(along), -1), ALONG * ACROSS)


def _basis(places: Floats, count: int) -> Sparse:
    """A B-spline that reaches its first and last control points."""
    knots = (np.arange(-_DEGREE, count + 1) / (count - _DEGREE)).clip(0, 1)
    return BSpline.design_matrix(places, knots, _DEGREE)
