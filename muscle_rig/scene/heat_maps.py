"""The fitted skin, coloured by its distance from the scan. Each model's is an object, so the face is not touched."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object
from mathutils import Matrix

from ..core.arrays import Floats
from ..core.fitting.scans.job import Example
from .helpers import add_helper, helpers, remove_helpers

_KIND = "heat map"
_COLD_TO_HOT = np.array([(0.02, 0.06, 0.45), (0.02, 0.5, 0.55), (0.9, 0.8, 0.05), (0.85, 0.03, 0.02)])
_NO_SCAN = (0.25, 0.25, 0.25)
_SHADES = 12  # materials, because solid shading shows those whatever the viewport's settings
_ASIDE = {"BLENDSHAPES": -170.0, "SIMULATION": 170.0}  # mm, while both are shown


def maps(face: Object) -> dict[str, Object]:
    return {obj["model"]: obj for obj in helpers(face, _KIND) if obj.get("model") in _ASIDE}


def make(face: Object, examples: Mapping[str, Example], hottest: float, to_world: Floats) -> None:
    """examples: by model. hottest: the error that is red. to_world: from the canonical frame."""
    before = shown(face)
    remove(face)
    stops, levels = np.linspace(0, 1, len(_COLD_TO_HOT)), np.linspace(0, 1, _SHADES)
    colours = [*np.transpose([np.interp(levels, stops, channel) for channel in _COLD_TO_HOT.T]), _NO_SCAN]
    materials = [_material(colour) for colour in colours]
    for model, example in examples.items():
        obj = add_helper(face, f"Error, {model.lower()}", _KIND, _mesh(example, hottest, materials))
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


def _mesh(example: Example, hottest: float, materials: list[Material]) -> Mesh:
    used, corners = np.unique(example.skin.triangles, return_inverse=True)
    corners, errors = corners.reshape(-1, 3), example.errors[used]
    mesh = bpy.data.meshes.new("Error")
    mesh.from_pydata(example.skin.vertices[used].tolist(), [], corners.tolist(), shade_flat=False)
    mesh.attributes.new("error", "FLOAT", "POINT").data.foreach_set("value", np.nan_to_num(errors, nan=-1))
    for material in materials:
        mesh.materials.append(material)
    shades = np.rint((errors[corners].mean(axis=1) / hottest).clip(0, 1) * (_SHADES - 1))
    mesh.polygons.foreach_set("material_index", np.nan_to_num(shades, nan=_SHADES).astype(np.int32))
    return mesh


def _material(colour: Floats) -> Material:
    material = bpy.data.materials.new(".Muscle Rig Error")
    material.diffuse_color, material.roughness = (*colour, 1.0), 1.0
    if material.node_tree:  # from Blender 5.0
        shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
        shader.inputs["Base Color"].default_value = material.diffuse_color
    return material
