"""Flat materials for our own objects. Solid shading shows a material's colour whatever the viewport's settings."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, Mesh

from ...core.arrays import Floats

COLD_TO_HOT = np.array([(0.02, 0.06, 0.45), (0.02, 0.5, 0.55), (0.9, 0.8, 0.05), (0.85, 0.03, 0.02)])
SHADES = 13


def flat_material(name: str, colour: Sequence[float], roughness: float = 0.5) -> Material:
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = (*colour[:3], 1.0), roughness
    if material.node_tree is None:  # before Blender 5.0
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = roughness
    return material


def add_ramp(mesh: Mesh, stops: Floats) -> None:
    """Give it `SHADES` materials, evenly through the colours of the stops, (S, 3)."""
    places, levels = np.linspace(0, 1, len(stops)), np.linspace(0, 1, SHADES)
    for colour in np.transpose([np.interp(levels, places, channel) for channel in stops.T]):
        mesh.materials.append(flat_material(".Muscle Rig shade", colour))


def shade(mesh: Mesh, levels: Floats) -> None:
    """levels: of the polygons, 0 to 1 along the ramp. NaN chooses the material after it."""
    shades = np.nan_to_num(np.rint(levels.clip(0, 1) * (SHADES - 1)), nan=SHADES)
    mesh.polygons.foreach_set("material_index", shades.astype(np.int32))
