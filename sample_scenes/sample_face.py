"""The sample face, and where the camera stands to look at it."""

import bpy
import numpy as np

from muscle_rig.scene.blender.meshes import vertices
from muscle_rig.scene.face import sample_face

from .objects import activate
from .studio import Shot

WHOLE_FACE = Shot(target=(0, 0.025, -0.03), width=0.21, yaw=20)
LIPS = Shot(target=(0, -0.024, -0.066), width=0.085, yaw=25)


def add_sample_face() -> bpy.types.Object:
    """Link it into the scene as the active object."""
    face = sample_face.add_sample_face()
    activate(face)
    return face


def draw_brows(face: bpy.types.Object) -> None:
    """In the skin's material. Without them, nobody can see a forehead move."""
    x, y, z = vertices(face.data).T
    along = (np.abs(x) - 0.032) / 0.021
    from_brow = np.c_[along, (z - 0.02 + 0.004 * along**2) / 0.0035, (y - 0.01).clip(0) / 0.01]
    face.data.attributes.new("from_brow", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", from_brow.ravel())
    tree = face.data.materials["Skin"].node_tree
    source, length, edge, mix = (
        tree.nodes.new(f"ShaderNode{n}") for n in ("Attribute", "VectorMath", "MapRange", "MixRGB")
    )
    source.attribute_name, length.operation = "from_brow", "LENGTH"
    edge.inputs["From Min"].default_value, mix.inputs[1].default_value = 0.6, (0.05, 0.025, 0.015, 1)
    colour = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs["Base Color"]
    tree.links.new(source.outputs["Vector"], length.inputs[0])
    tree.links.new(length.outputs["Value"], edge.inputs["Value"])
    tree.links.new(edge.outputs["Result"], mix.inputs[0])
    tree.links.new(colour.links[0].from_socket, mix.inputs[2])
    tree.links.new(mix.outputs[0], colour)
