"""Geometry that a Mask modifier keeps out of sight, such as the helpers inside and around a MakeHuman body."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Bools, Ints
from ...core.geometry.winding import pieces, sides
from ..blender.meshes import group_weights, vertex_count


def without_hidden_pieces(part: Object, triangles: Ints) -> Ints:
    """The triangles of every connected piece that is at least partly shown: hidden skin still holds flesh.

    A mask that hides everything is taken for a way to hide the object, and ignored.
    """
    shown = _shown(part)
    if shown.all() or not shown.any():
        return triangles
    piece = pieces(sides(triangles), len(shown))
    return triangles[np.isin(piece[triangles[:, 0]], piece[shown])]


def _shown(part: Object) -> Bools:
    shown = np.ones(vertex_count(part), bool)
    for mask in part.modifiers:
        by_group = mask.type == "MASK" and mask.mode == "VERTEX_GROUP" and mask.vertex_group in part.vertex_groups
        if by_group and mask.show_render:
            inside = group_weights(part, [mask.vertex_group]).toarray().ravel() > mask.threshold
            shown &= inside != mask.invert_vertex_group
    return shown
