"""Geometry Nodes, written as expressions."""

from collections.abc import Mapping
from typing import Any

import bpy
from bpy.types import Mesh, NodeSocket, Object

from .storage import holder


def new_modifier_tree(name: str, hidden: Mapping[str, str]) -> Any:
    """hidden: the kinds of its inputs, by name. Their order must stay: a modifier keeps its values by number."""
    tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree.is_modifier = True
    for way in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    for socket, kind in hidden.items():
        tree.interface.new_socket(socket, socket_type=f"NodeSocket{kind}").hide_in_modifier = True
    return tree


class Nodes:
    """Each method adds nodes to the tree and returns an output. An input is a socket or a constant."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def node(self, kind: str, inputs: dict[Any, Any], output: int | str = 0, **settings: Any) -> NodeSocket:
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        for name, value in inputs.items():
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node.outputs[output]

    def finish(self, *results: NodeSocket) -> None:
        for result, socket in zip(results, self.tree.nodes.new("NodeGroupOutput").inputs):
            self.tree.links.new(result, socket)
        spots = [(200 * (number // 6), -250 * (number % 6)) for number in range(len(self.tree.nodes))]
        self.tree.nodes.foreach_set("location", [value for spot in spots for value in spot])  # with one update

    def constant(self, value: float, name: str) -> NodeSocket:
        """One that can be found again, and changed."""
        output: Any = self.node("ShaderNodeValue", {}, name=name)
        output.default_value = value
        return output

    def math(self, operation: str, *values: NodeSocket | float, **settings: Any) -> NodeSocket:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation, **settings)

    def clamped(self, value: NodeSocket, low: float, high: float) -> NodeSocket:
        return self.math("MINIMUM", self.math("MAXIMUM", value, low), high)

    def ramp(self, value: NodeSocket, start: float, end: float) -> NodeSocket:
        """0 at `start` and 1 at `end`, and level beyond both."""
        return self.math("MULTIPLY_ADD", value, 1 / (end - start), start / (start - end), use_clamp=True)

    def combined(self, *values: NodeSocket | float) -> NodeSocket:
        return self.node("ShaderNodeCombineXYZ", dict(enumerate(values)))

    def parts(self, vector: NodeSocket) -> list[NodeSocket]:
        return list(self.node("ShaderNodeSeparateXYZ", {0: vector}).node.outputs)

    def vector(self, operation: str, *vectors: Any) -> NodeSocket:
        output = "Value" if operation in ("DOT_PRODUCT", "DISTANCE", "LENGTH") else "Vector"
        return self.node("ShaderNodeVectorMath", dict(enumerate(vectors)), output, operation=operation)

    def scaled(self, vector: NodeSocket, factor: NodeSocket | float) -> NodeSocket:
        return self.node("ShaderNodeVectorMath", {0: vector, "Scale": factor}, operation="SCALE")

    def blend(self, start: NodeSocket, end: NodeSocket, share: NodeSocket) -> NodeSocket:
        return self.vector("ADD", start, self.scaled(self.vector("SUBTRACT", end, start), share))

    def switch(self, condition: NodeSocket, if_false: Any, if_true: Any, kind: str = "FLOAT") -> NodeSocket:
        inputs = {"Switch": condition, "False": if_false, "True": if_true}
        return self.node("GeometryNodeSwitch", inputs, input_type=kind)

    def character(self, text: NodeSocket, index: NodeSocket) -> NodeSocket:
        return self.node("FunctionNodeSliceString", {0: text, "Position": index, "Length": 1})

    def equal(self, text: NodeSocket, other: str) -> NodeSocket:
        return self.node("FunctionNodeCompare", {"A": text, "B": other}, data_type="STRING", operation="EQUAL")

    def geometry(self, holder: Object | NodeSocket, name: str) -> NodeSocket:
        return self.node("GeometryNodeObjectInfo", {"Object": holder}, "Geometry", name=name)

    def held(self, mesh: Mesh, name: str) -> NodeSocket:
        """The tree keeps the mesh too, since its object can be deleted."""
        self.tree[name] = mesh
        return self.geometry(holder(mesh), name)

    def point_count(self, geometry: NodeSocket) -> NodeSocket:
        return self.node("GeometryNodeAttributeDomainSize", {"Geometry": geometry}, "Point Count")

    def named(self, name: str | NodeSocket, kind: str = "FLOAT") -> NodeSocket:
        return self.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def painted(self, group: NodeSocket, absent: float) -> NodeSocket:
        """A vertex group's weights; `absent` on a mesh that lacks it."""
        weights = self.named(group)
        return self.switch(weights.node.outputs["Exists"], absent, weights)

    def stored(
        self, geometry: NodeSocket, name: str, value: NodeSocket, kind: str = "FLOAT", domain: str = "POINT"
    ) -> NodeSocket:
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.node("GeometryNodeStoreNamedAttribute", inputs, data_type=kind, domain=domain)

    def position(self, geometry: NodeSocket, index: NodeSocket | int) -> NodeSocket:
        """This and `attribute` read 0 beyond the geometry's ends."""
        return self.sample(geometry, self.node("GeometryNodeInputPosition", {}), index, "FLOAT_VECTOR")

    def attribute(self, geometry: NodeSocket, name: str, index: NodeSocket, kind: str = "INT") -> NodeSocket:
        return self.sample(geometry, self.named(name, kind), index, kind)

    def sample(self, geometry: NodeSocket, value: NodeSocket, index: NodeSocket | int, kind: str) -> NodeSocket:
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.node("GeometryNodeSampleIndex", inputs, data_type=kind)
