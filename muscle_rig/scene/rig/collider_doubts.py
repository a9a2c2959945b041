"""Colliders that cannot do all that the artist expects of them."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Depsgraph

from ...core.geometry.surface import Surface
from ..blender.meshes import is_display
from ..face.props import read_prop_surfaces
from .rigged import Rigged, properties

_WITHOUT_SURFACE = {"EMPTY", "ARMATURE", "LATTICE", "LIGHT", "CAMERA"}  # as a rule, a prop's own controls


def collider_doubts(rigged: Rigged, depsgraph: Depsgraph) -> Iterator[str]:
    collection = properties(rigged.face).colliders
    if collection is None or not properties(rigged.face).contact:
        return
    objects = [obj for obj in collection.all_objects if obj not in rigged.parts and not is_display(obj)]
    if all(obj.type in _WITHOUT_SURFACE for obj in objects):
        yield f'The colliders "{collection.name}" hold no mesh object. Move the props into that collection.'
    for obj in objects:
        if obj.type == "MESH":
            if any(map(_is_open, read_prop_surfaces([obj], np.eye(4), depsgraph))):
                yield f'The collider "{obj.name}" is open, so its inside is a guess. Fill its holes, or add Solidify.'
            elif not len(obj.evaluated_get(depsgraph).data.polygons):
                yield f'The collider "{obj.name}" has no polygons, and was left out. Give it a surface.'
        elif obj.type not in _WITHOUT_SURFACE:
            yield f'The collider "{obj.name}" is not a mesh, and was left out. Use Object > Convert > Mesh.'


def _is_open(surface: Surface) -> bool:
    edges = np.sort(np.stack([surface.triangles, np.roll(surface.triangles, 1, axis=1)], axis=2).reshape(-1, 2))
    return bool((np.unique(edges @ (len(surface.vertices), 1), return_counts=True)[1] == 1).any())
