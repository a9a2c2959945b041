"""The fitted skin, coloured by its distance from the scan. Each model's is an object, so the face is not touched."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.fitting.scan.job import Example
from ..blender import colours
from ..blender.gradients import add_gradient
from ..blender.helpers import add_helper, helpers, remove_helpers

_KIND = "error map"
_NO_SCAN = (0.25, 0.25, 0.25)
_ASIDE = {"BLENDSHAPES": -170.0, "SIMULATION": 170.0}  # mm, while both are shown


def maps(face: Object) -> dict[str, Object]:
    return {obj["model"]: obj for obj in helpers(face, _KIND) if obj.get("model") in _ASIDE}


def make(face: Object, examples: Mapping[str, Example], hottest: float, to_world: Floats) -> None:
    """examples: by model. hottest: the error that is red. to_world: from the canonical frame."""
    before = shown(face)
    remove(face)
    for model, example in examples.items():
        obj = add_helper(face, f"Error, {model.lower()}", _KIND, _mesh(example))
        add_gradient(obj, "error", 0, hottest, colours.COLD_TO_HOT, below=_NO_SCAN)
        obj["model"] = model
        obj.matrix_parent_inverse = Matrix(np.linalg.solve(np.array(face.matrix_world), to_world).tolist())
        obj.show_in_front = obj.hide_render = obj.hide_select = True
    show(face, before)


def shown(face: Object) -> set[str]:
    return {model for model, obj in maps(face).items() if not obj.hide_viewport}


def show(face: Object, models: set[str]) -> None:
    """One lies on the face; two stand on either side of it."""
    own = maps(face)
    for model, obj in own.items():
        obj.hide_viewport = model not in models
        obj.location = (_ASIDE[model] * (len(models & set(own)) > 1), 0, 0)


def remove(face: Object) -> None:
    remove_helpers(face, _KIND)


def _mesh(example: Example) -> Mesh:
    used, corners = np.unique(example.skin.triangles, return_inverse=True)
    corners, errors = corners.reshape(-1, 3), example.errors[used]
    mesh = bpy.data.meshes.new("Error")
    mesh.from_pydata(example.skin.vertices[used].tolist(), [], corners.tolist(), shade_flat=False)
    mesh.attributes.new("error", "FLOAT", "POINT").data.foreach_set("value", np.nan_to_num(errors, nan=-1))
    return mesh
