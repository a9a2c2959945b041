"""The cranium and the jaw: the template's, warped to the face and set at the tissue's depth under its skin."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.spatial.distance import cdist

from ..arrays import Floats
from ..face.survey import Survey
from ..geometry.distance_field import DistanceField, tabulate
from ..geometry.ramps import smoothstep
from ..geometry.samples import Samples, sample_surface
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree
from ..geometry.tubes import tube
from .template import Template
from .tissue import Tissue, skin_triangles

_LEAST_DEPTH = 2.5
_FIELD_SPACING, _FIELD_REACH = 3.0, 25.0


@dataclass(frozen=True)
class Bone:
    surface: Surface
    field: DistanceField  # where flesh can reach it


def build_bones(survey: Survey, template: Template, tissue: Tissue) -> tuple[Bone, Bone]:
    """The cranium and the jaw."""
    head = skin_triangles(survey, tissue.low - 40, np.add(tissue.high, (40, 160, 80)))
    skin = sample_surface(Surface(survey.face.neutral, head[~survey.lining[head].all(axis=1)]), 2.0)

    rings = _refined(template.cranium_rings, 5, 6)
    hollowed = _hollowed(rings[..., :3], template.hollows)
    rings[..., 3] *= smoothstep(np.linalg.norm(hollowed - rings[..., :3], axis=-1), 3, 0)
    rings[..., :3] = hollowed
    cranium, jaw = (_fitted(bone, skin, tissue) for bone in (rings, _refined(template.jaw_rings, 4, 4)))
    return _with_field(cranium, tissue), _with_field(jaw, tissue)


def _refined(rings: Floats, between_rings: int, along_ring: int) -> Floats:
    count, points = rings.shape[:2]
    around = CubicSpline(np.arange(points + 1), np.concatenate([rings, rings[:, :1]], 1), axis=1, bc_type="periodic")
    rings = around(np.arange(points * along_ring) / along_ring)
    rings = PchipInterpolator(np.arange(count), rings)(np.linspace(0, count - 1, (count - 1) * between_rings + 1))
    rings[..., 3] = rings[..., 3].clip(0, 1)
    return rings


def _hollowed(points: Floats, hollows: Floats) -> Floats:
    points = points.copy()
    for x, z, half_width, half_height, floor in hollows:
        radius = np.hypot((np.abs(points[..., 0]) - x) / half_width, (points[..., 2] - z) / half_height)
        points[..., 1] += (floor - points[..., 1]).clip(0) * smoothstep(radius, 1.05, 0.4)
    return points


def _fitted(rings: Floats, skin: Samples, tissue: Tissue) -> Surface:
    """Fitted points go to the tissue's depth and take their neighbours along; none may stay too near the skin."""
    shape = (*rings.shape[:2], 3)
    points, fitted = tissue.warp(rings[..., :3]).reshape(-1, 3), rings[..., 3].ravel()
    squared = cdist(points, points, "sqeuclidean").astype(np.float32)
    room = np.empty_like(squared)

    @lru_cache(1)
    def kernel(reach: float) -> Floats:
        np.divide(squared, np.float32(-2 * reach**2), out=room)
        return np.exp(np.maximum(room, np.float32(-30), out=room), out=room)  # denormal numbers would be slow

    for reach in (14, 14, 8, 8, 4, 4, 2.5):
        heights, nearest = skin.signed_distances(points)
        excess = heights + tissue.depth_near(skin.points[nearest])
        # Past the edge of a mask there is no skin to fit to.
        sideways = np.linalg.norm(np.cross(points - skin.points[nearest], skin.normals[nearest]), axis=1)
        trust = fitted * smoothstep(sideways, 12, 6)
        sums = kernel(reach) @ np.c_[(trust * excess)[:, None] * skin.normals[nearest], trust].astype(np.float32)
        points -= sums[:, :3] / (sums[:, 3:] + 0.1)
    surface = tube(points.reshape(shape))
    points = surface.vertices
    for _ in range(4):
        heights, nearest = skin.signed_distances(points)
        close = np.linalg.norm(np.cross(points - skin.points[nearest], skin.normals[nearest]), axis=1) < 6
        points = points - (close * (heights + _LEAST_DEPTH).clip(0))[:, None] * skin.normals[nearest]
    return Surface(points, surface.triangles)


def _with_field(surface: Surface, tissue: Tissue) -> Bone:
    tree, normals = TriangleTree(surface), surface.area_vectors()

    def signed_distances(points: Floats) -> Floats:
        # Fitting can fold a thin bone through itself, so no one normal can be trusted to tell the inside.
        exits = np.zeros(len(points))
        for direction in np.vstack([np.eye(3), -np.eye(3)]):
            hit = tree.cast(points, np.tile(direction, (len(points), 1)), 500, False).triangles
            exits += (hit >= 0) & (normals[hit] @ direction > 0)
        return np.where(exits > 3, -1, 1) * tree.nearest(points, np.full(len(points), _FIELD_REACH)).distances

    return Bone(surface, tabulate(signed_distances, surface.vertices.clip(tissue.low, tissue.high), 9, _FIELD_SPACING))
