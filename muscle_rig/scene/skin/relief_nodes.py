"""The relief in nodes: as geometry, as much as the mesh can carry; and the rest as bump. Neither needs the add-on."""

from typing import Any

import bpy
from bpy.types import Image, NodeSocket, NodeTree

from ..blender import storage
from ..blender.nodes import Nodes, new_modifier_tree
from .attributes import CUTS, DEPTHS, OUTWARD, SPOT, STRAIN
from .pictures import LEVEL, MILLIMETRES

OWN_VERTICES = "Own Vertices"
SHADER = "Muscle Rig Skin"
# Between these finenesses a mesh takes on the soft picture, and then the sharp one. More would alias into beads.
SOFT_BETWEEN, _SHARP_BETWEEN = (0.3, 0.5), (0.7, 1.9)
_FLUSHED, _PALE = (1.04, 0.72, 0.72), (1.2, 1.36, 1.44)  # times the skin's colour: haemoglobin absorbs green most
_FURROW, _FURROW_DEPTH = (0.62, 0.46, 0.44), 0.8  # and at so many mm
_VECTOR = "FLOAT_VECTOR"


class _Relief(Nodes):
    def height(self, sharp: NodeSocket, soft: NodeSocket, depths: NodeSocket, shares: tuple[Any, Any]) -> NodeSocket:
        """In mm. shares: of the two pictures."""
        heights = (
            self.scaled(self.vector("SUBTRACT", colour, (LEVEL,) * 3), share)
            for colour, share in zip((sharp, soft), shares)
        )
        return self.math("MULTIPLY", self.vector("DOT_PRODUCT", self.vector("ADD", *heights), depths), MILLIMETRES)

    def carried(self, spot: NodeSocket, cuts: NodeSocket) -> tuple[NodeSocket, NodeSocket]:
        """The shares of the sharp and the soft picture that the geometry has."""
        fineness = self.math("MULTIPLY", self.parts(spot)[2], cuts)
        sharp = self.ramp(fineness, *_SHARP_BETWEEN)
        return sharp, self.math("SUBTRACT", self.ramp(fineness, *SOFT_BETWEEN), sharp)


def new_displacement(sharp: Image, soft: Image) -> NodeTree:
    tree = new_modifier_tree(f"{storage.PREFIX} Wrinkles", {OWN_VERTICES: "Int"})
    nodes, inputs = _Relief(tree), tree.nodes.new("NodeGroupInput").outputs
    spot, depths, outward = (nodes.named(name, _VECTOR) for name in (SPOT, DEPTHS, OUTWARD))
    cuts = nodes.math("SQRT", nodes.math("DIVIDE", nodes.point_count(inputs["Geometry"]), inputs[OWN_VERTICES]))
    sharp_colour, soft_colour = (
        nodes.node("GeometryNodeImageTexture", {"Image": image, "Vector": spot}, extension="EXTEND")
        for image in (sharp, soft)
    )
    offset = nodes.scaled(outward, nodes.height(sharp_colour, soft_colour, depths, nodes.carried(spot, cuts)))
    moved = {"Geometry": nodes.stored(inputs["Geometry"], CUTS, cuts), "Selection": depths, "Offset": offset}
    nodes.finish(nodes.node("GeometryNodeSetPosition", moved))
    tree["sharp"], tree["soft"] = sharp, soft
    return tree


def new_shader(sharp: Image, soft: Image) -> NodeTree:
    """No custom property may hold the images: EEVEE takes a user from those at each compile, until they are lost."""
    tree: Any = bpy.data.node_groups.new(SHADER, "ShaderNodeTree")
    _declare_shader_sockets(tree)
    nodes, inputs = _Relief(tree), tree.nodes.new("NodeGroupInput").outputs

    spot, depths, outward, strain, cuts = (
        nodes.node("ShaderNodeAttribute", {}, "Vector", attribute_name=name)
        for name in (SPOT, DEPTHS, OUTWARD, STRAIN, CUTS)
    )
    sharp_colour, soft_colour = (
        nodes.node("ShaderNodeTexImage", {0: spot}, name=name, image=image, interpolation="Cubic", extension="EXTEND")
        for name, image in (("sharp", sharp), ("soft", soft))
    )
    has_sharp, has_soft = nodes.carried(spot, cuts)
    lacking = nodes.math("SUBTRACT", 1, has_sharp), nodes.math("MULTIPLY", has_soft, -1)
    height = nodes.height(sharp_colour, soft_colour, depths, lacking)
    # Bump counts in the world's units.
    spaces = {"vector_type": "VECTOR", "convert_from": "OBJECT", "convert_to": "WORLD"}
    scale = nodes.vector("LENGTH", nodes.node("ShaderNodeVectorTransform", {0: outward}, **spaces))
    is_given = nodes.math("GREATER_THAN", nodes.vector("LENGTH", inputs["Normal"]), 0)
    normal = nodes.blend(nodes.node("ShaderNodeNewGeometry", {}, "Normal"), inputs["Normal"], is_given)
    distance = nodes.math("MULTIPLY", scale, inputs["Bump"])
    bumped = nodes.node("ShaderNodeBump", {"Height": height, "Distance": distance, "Normal": normal})

    (stretch, compression, blood), colour = nodes.parts(strain), inputs["Color"]
    for sign, tint in (1, _FLUSHED), (-1, _PALE):
        share = nodes.math("MULTIPLY", nodes.math("MULTIPLY", blood, sign, use_clamp=True), inputs["Blood"])
        colour = nodes.blend(colour, nodes.vector("MULTIPLY", colour, tint), share)
    # Bump casts no shadow, and light that enters a furrow's wall comes out red.
    sunk = nodes.math("MULTIPLY", nodes.height(sharp_colour, soft_colour, depths, (-1, 0.5)), inputs["Shade"])
    colour = nodes.blend(colour, nodes.vector("MULTIPLY", colour, _FURROW), nodes.ramp(sunk, 0, _FURROW_DEPTH))
    nodes.finish(colour, bumped, stretch, compression, blood)
    return tree


def _declare_shader_sockets(tree: Any) -> None:
    """Always in this order: a material keeps its links from one group to the next by the sockets' numbers."""
    new = tree.interface.new_socket
    new("Color", socket_type="NodeSocketColor").default_value = (0.8, 0.8, 0.8, 1)
    new("Normal", socket_type="NodeSocketVector").hide_value = True
    for name, effect in {"Bump": "bump", "Shade": "darkening of furrows", "Blood": "paling and flushing"}.items():
        amount = new(name, description=f"Times the {effect}", socket_type="NodeSocketFloat")
        amount.default_value, amount.min_value, amount.max_value = 1.0, 0.0, 3.0
    outputs = {"Color": "Color", "Normal": "Vector", "Stretch": "Float", "Compression": "Float", "Blood Flow": "Float"}
    for name, kind in outputs.items():
        new(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
