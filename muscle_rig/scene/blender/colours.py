"""Flat materials for our own objects. Solid shading shows a material's colour whatever the viewport's settings."""

from collections.abc import Mapping, Sequence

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


def add_ramp(mesh: Mesh, stops: Floats, count: int = SHADES) -> None:
    """Give it materials, evenly through the colours of the stops, (S, 3)."""
    places, levels = np.linspace(0, 1, len(stops)), np.linspace(0, 1, count)
    for colour in np.transpose([np.interp(levels, places, channel) for channel in stops.T]):
        mesh.materials.append(flat_material(".Muscle Rig shade", colour))


def tint(material: Material, colour: Sequence[float], tints: Mapping[str, Sequence[float]]) -> None:
    """In renders it has this colour, blended toward each tint in turn by the attribute of that name."""
    nodes, links = material.node_tree.nodes, material.node_tree.links
    socket = next(node for node in nodes if node.type == "BSDF_PRINCIPLED").inputs["Base Color"]
    for column, (name, toward) in enumerate(reversed(list(tints.items())), 1):
        share, mix = nodes.new("ShaderNodeAttribute"), nodes.new("ShaderNodeMixRGB")
        share.attribute_name, share.location, mix.location = name, (-250 * column - 200, 550), (-250 * column, 300)
        mix.inputs[1].default_value, mix.inputs[2].default_value = (*colour[:3], 1.0), (*toward, 1.0)
        links.new(share.outputs["Fac"], mix.inputs[0])
        links.new(mix.outputs[0], socket)
        socket = mix.inputs[1]


def shades(levels: Floats) -> Floats:
    """The ramp's material for each level."""
    return np.rint(levels.clip(0, 1) * (SHADES - 1))


def set_materials(mesh: Mesh, indices: Floats) -> None:
    # The attribute takes them in one copy; the polygons take them one by one.
    attribute = mesh.attributes.get("material_index") or mesh.attributes.new("material_index", "INT", "FACE")
    attribute.data.foreach_set("value", indices.astype(np.int32))
