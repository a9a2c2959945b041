"""The sample face as a Blender object, coloured and subdivided as an artist would render it."""

from collections.abc import Mapping

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.face.sample_head import PARTS, Head, read_head
from ..blender.colours import flat_material
from ..blender.meshes import new_keyed_object

SKIN_COLOUR = (0.56, 0.33, 0.24, 1)
LIP_COLOUR = (0.42, 0.13, 0.12, 1)
# From the middle of the pupil outward, in eyeball radii.
EYE_COLOURS = {
    0.13: (0.002, 0.002, 0.002, 1),
    0.16: (0.16, 0.08, 0.025, 1),
    0.36: (0.03, 0.02, 0.012, 1),
    0.42: (0.75, 0.72, 0.68, 1),
}


def add_sample_face(collection: bpy.types.Collection | None = None) -> bpy.types.Object:
    """Link it into the collection, or the active one."""
    head = read_head()
    face = new_keyed_object("Face", head.vertices, head.quads.tolist(), head.keys)
    (collection or bpy.context.collection).objects.link(face)
    mesh = face.data
    mesh.uv_layers.new().uv.foreach_set("vector", head.uvs.astype(np.float32).ravel())
    for name, vectors in (("lips", head.lips[:, None] * (1, 0, 0)), ("from_pupil", from_pupil(head))):
        mesh.attributes.new(name, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", vectors.ravel())

    eye = _graded_material("Eye", "from_pupil", EYE_COLOURS, roughness=0.12)
    eye.diffuse_color = EYE_COLOURS[max(EYE_COLOURS)]  # solid shading shows one colour
    teeth = flat_material("Teeth", (0.8, 0.76, 0.66, 1), roughness=0.3)
    materials = {
        "skin": _graded_material("Skin", "lips", {0.1: SKIN_COLOUR, 0.9: LIP_COLOUR}, roughness=0.45),
        "left eye": eye,
        "right eye": eye,
        "upper teeth": teeth,
        "lower teeth": teeth,
        "tongue": flat_material("Tongue", LIP_COLOUR, roughness=0.3),
    }
    for part in PARTS:
        mesh.materials.append(materials[part])
    mesh.polygons.foreach_set("material_index", head.parts.tolist())
    subdivision = face.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels, subdivision.render_levels = 1, 2
    return face


def from_pupil(head: Head) -> Floats:
    """Each eyeball vertex's offset from the line of its gaze, in radii, (V, 3)."""
    offsets = np.zeros_like(head.vertices)
    for part in ("left eye", "right eye"):
        ball = np.unique(head.quads[head.parts == PARTS.index(part)])
        low, high = head.vertices[ball].min(0), head.vertices[ball].max(0)
        offsets[ball] = (2 * head.vertices[ball] - low - high) / (high - low) * (1, 0, 1)
    return offsets


def _graded_material(
    name: str, attribute: str, colours: Mapping[float, tuple[float, ...]], roughness: float
) -> bpy.types.Material:
    """A material whose colour goes by the length of a vector attribute."""
    material = flat_material(name, colours[min(colours)], roughness)
    nodes, links = material.node_tree.nodes, material.node_tree.links
    source, length, ramp = (nodes.new(f"ShaderNode{kind}") for kind in ("Attribute", "VectorMath", "ValToRGB"))
    for column, node in enumerate((source, length, ramp), -3):
        node.location = (300 * column, 300)
    source.attribute_name = attribute
    length.operation = "LENGTH"
    stops = ramp.color_ramp.elements
    stops[0].color, stops[1].color = colours[min(colours)], colours[max(colours)]
    for position, colour in colours.items():
        stops.new(position).color = colour
    links.new(source.outputs["Vector"], length.inputs[0])
    links.new(length.outputs["Value"], ramp.inputs[0])
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    links.new(ramp.outputs["Color"], shader.inputs["Base Color"])
    return material
