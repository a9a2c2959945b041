"""The face as Blender shows it, whatever deforms it, as a displacement from its neutral."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Modifier, Object
from scipy.sparse import csr_array

from ...core.arrays import Floats, Sparse
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ..blender.meshes import mesh_of, vertex_count, vertices
from .binding import Binding
from .poses import read_pose

_NOISE = 1e-5  # of the face's size: Blender's rounding
SKIN_STAGE = "muscle_rig_skin"  # the property that marks the node groups of wrinkles
CHANGE_VERTICES = {"ARRAY", "BEVEL", "DECIMATE", "EDGE_SPLIT", "MASK", "MULTIRES", "SOLIDIFY", "SUBSURF", "WELD"}


def skin_stage(modifier: Modifier) -> str:
    """Which of the wrinkles' modifiers it is, if any. The artist may rename them."""
    return (getattr(modifier, "node_group", None) or {}).get(SKIN_STAGE, "")


@contextmanager
def own_vertices(parts: Sequence[Object]) -> Iterator[None]:
    """Meanwhile the evaluated meshes have the vertices that the keys move, and no wrinkles."""
    shown = (modifier for part in parts for modifier in part.modifiers if modifier.show_viewport)
    modifiers = [m for m in shown if m.type in CHANGE_VERTICES or skin_stage(m)]
    for modifier in modifiers:
        modifier.show_viewport = False
    try:
        yield
    finally:
        for modifier in modifiers:
            modifier.show_viewport = True


def read_deformation(parts: Sequence[Object], binding: Binding, neutral: Floats) -> Sparse:
    """In the raw frame, without the motion of the head as a whole; (1, 3 V)."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    from_world = np.linalg.inv(read_pose(parts, binding, depsgraph).to_world)
    shown = []
    for part in parts:
        evaluated = part.evaluated_get(depsgraph)
        points = vertices(mesh_of(evaluated))
        if len(points) != vertex_count(part):
            raise RigError(f'A modifier of "{part.name}" adds or removes vertices. Turn it off in the viewport.')
        shown.append(transformed(from_world @ np.array(evaluated.matrix_world), points))
    moves = np.concatenate(shown) - neutral
    if not np.isfinite(moves).all():
        raise RigError(f'"{parts[0].name}" is deformed to coordinates that are not numbers. Check its modifiers.')
    moves[np.abs(moves).max(1) < _NOISE * binding.size] = 0
    return csr_array(moves.astype(np.float32).reshape(1, -1))
