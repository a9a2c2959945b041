"""The average skull that the X-ray shows, read from skull.toml, which explains its fields."""

import tomllib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..anatomy.muscles import line_lengths
from ..arrays import Floats
from ..geometry.patches import resampled
from ..geometry.point_tree import PointTree
from ..geometry.ramps import smoothstep
from ..geometry.sculpting import Stroke, sculpt
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from .clearance import Clearance
from .models import Model, Substance, plain
from .teeth import row_of_teeth

_SPACING = 1.5  # mm: the thinnest bones are two cells thick
_SHADOW_GAP, _SHADOW_REACH = 0.3, 40.0  # mm: off the bone, and as far as an orbit is deep
_SUTURE_WIDTH, _SUTURE_DARKNESS = 1.4, 0.5
_SUTURE_STEP, _SUTURE_WAVE = 2.5, 0.6  # mm: between its teeth, and their size
_SHADOW_RAYS, _SHADOW_BLURS = 2, 12


class Half(NamedTuple):
    """What is above the bite, or what is below it."""

    bone: Model
    teeth: Surface


@cache
def average_skull() -> tuple[Half, Half]:
    """The cranium and the jaw, in the canonical frame. They are shared: never write to them."""
    data = tomllib.loads(Path(__file__).with_name("skull.toml").read_text("utf-8"))
    upper, lower = _half(data["cranium"], data["teeth"]["upper"], 1), _half(data["jaw"], data["teeth"]["lower"], -1)
    darkness = np.maximum(upper.bone.darkness, _sutures(upper.bone.surface, data["sutures"].values()))
    return Half(replace(upper.bone, darkness=darkness), upper.teeth), lower


def _half(strokes: dict[str, Any], teeth: dict[str, Any], rootward: int) -> Half:
    bone = sculpt([_stroke(**fields) for fields in strokes.values()], _SPACING)
    row = row_of_teeth(np.array(teeth["arch"], float), np.array(teeth["crowns"]), teeth["lean"], rootward)
    return Half(replace(plain(bone, Substance.BONE), darkness=_hollowness(bone)), row)


def _stroke(add: Any = None, carve: Any = None, stretch: Any = (1, 1, 1), blend: float = 1.0) -> Stroke:
    return Stroke(np.array(add or carve, float, ndmin=3), np.array(stretch, float), float(blend), add is None)


def _hollowness(bone: Surface) -> Floats:
    """How much of each vertex's sky the bone hides, (V,). Solid shading has no shadows, so orbits would look flat."""
    tree, normals = TriangleTree(bone), bone.vertex_normals()
    scatter = unit(np.random.default_rng(0).normal(size=(_SHADOW_RAYS, *normals.shape)))
    hidden = [
        tree.cast(bone.vertices + _SHADOW_GAP * normals, unit(normals + way), _SHADOW_REACH, False) for way in scatter
    ]
    shares = np.mean([hits.triangles >= 0 for hits in hidden], axis=0)
    # Few rays are noisy, so neighbours pool theirs.
    starts, ends = bone.triangles.ravel(), np.roll(bone.triangles, 1, axis=1).ravel()
    neighbours = csr_array((1 / np.bincount(starts)[starts], (starts, ends)))
    for _ in range(_SHADOW_BLURS):
        shares = neighbours @ shares
    return smoothstep(shares, 0.05, 1.1)


def _sutures(bone: Surface, lines: Iterable[Any]) -> Floats:
    """The darkness of each vertex, (V,)."""
    random, wavy = np.random.default_rng(0), []
    for line in map(np.array, lines):
        teeth = resampled(line, (int(line_lengths(line) / _SUTURE_STEP) + 2,))
        wavy.append(resampled(teeth + random.normal(0, _SUTURE_WAVE, teeth.shape), (6 * len(teeth),)))
    points = np.concatenate(wavy)
    heights, normals = Clearance(bone).measure(points)
    points -= heights[:, None] * normals
    distances = PointTree(np.vstack([points, points * (-1, 1, 1)])).query(bone.vertices, _SUTURE_WIDTH)[0]
    return _SUTURE_DARKNESS * smoothstep(distances, _SUTURE_WIDTH, 0)
