"""Which point of the source each vertex of the target follows."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from ..arrays import Floats
from ..face.survey import Role
from ..geometry.ramps import smoothstep
from ..geometry.samples import blend_matrix
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from .blending import Blend
from .source import Source
from .target import Target

_FULL, _FADED = 12.0, 45.0  # mm from the fitted source: where the target goes on without it, motion fades between these


def skin_counterparts(source: Source, fitted: Floats, target: Target) -> Blend:
    """From the source's vertices to the target's skin. An upper lip or lid never looks at a lower, however near."""
    paired = [name for name in target.rims if name in source.rims]
    own_sides = sum((source.rims[name].sides() for name in paired), np.zeros(len(fitted), int))
    skin, count = target.skin, len(target.skin.points)
    other_sides = sum((target.rims[name].sides() for name in paired), np.zeros(count, int))
    corners, shares, distances = np.zeros((count, 3), int), np.zeros((count, 3)), np.full(count, _FADED)
    for side in -1, 0, 1:
        vertices = np.flatnonzero(skin.mask & (np.sign(other_sides) == side))
        triangles = source.triangles[(own_sides[source.triangles] * side).max(1) >= 0]
        hits = TriangleTree(Surface(fitted, triangles)).nearest(skin.points[vertices], distances[vertices])
        corners[vertices], shares[vertices], distances[vertices] = triangles[hits.triangles], *hits[1:]

    picks = blend_matrix(corners, shares, len(fitted))
    agreement = (unit(picks @ Surface(fitted, source.triangles).vertex_normals()) * skin.surface.vertex_normals()).sum(
        1
    )
    # Linings differ too much to be matched closely, so they are smoothed even for a small miss.
    doubts = np.hypot(distances / np.where(target.lining, 1, 3), (1 - agreement) / 0.4)
    lengths = (2 * (doubts - 1)).clip(0, 8) * (distances < _FADED)
    fades = np.where(target.lining, 1, smoothstep(distances, _FADED, _FULL))
    return Blend(csr_array(diags_array(fades) @ picks), skin.surface, lengths)


def hair_counterparts(target: Target) -> Blend:
    """From the target's own skin to its hair. The roots of each piece follow the skin, and the rest follows them."""
    skin, count = target.skin, len(target.skin.points)
    hair = np.flatnonzero(target.roles == Role.HAIR)
    hits = TriangleTree(skin.surface).nearest(skin.points[hair], np.full(len(hair), 1e3))
    corners, shares, lengths = np.zeros((count, 3), int), np.zeros((count, 3)), np.zeros(count)
    corners[hair], shares[hair] = skin.surface.triangles[hits.triangles], hits.barycentric
    nearest = np.full(count, np.inf)
    np.minimum.at(nearest, skin.parts[hair], hits.distances)
    lengths[hair] = (3 * np.square((hits.distances - nearest[skin.parts[hair]] - 0.3).clip(0))).clip(max=30)
    triangles = skin.face.triangles[(target.roles == Role.HAIR)[skin.face.triangles].all(1)]
    return Blend(blend_matrix(corners, shares, count), Surface(skin.points, triangles), lengths)
