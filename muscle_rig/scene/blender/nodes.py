"""Geometry Nodes, written as expressions."""

from typing import Any

from bpy.types import NodeSocket, Object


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

    def math(self, operation: str, *values: NodeSocket | float, **settings: Any) -> NodeSocket:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation, **settings)

    def vector(self, operation: str, *vectors: NodeSocket) -> NodeSocket:
        output = "Value" if operation in ("DOT_PRODUCT", "DISTANCE", "LENGTH") else "Vector"
        return self.node("ShaderNodeVectorMath", dict(enumerate(vectors)), output, operation=operation)

    def scaled(self, vector: NodeSocket, factor: NodeSocket) -> NodeSocket:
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

    def position(self, geometry: NodeSocket, index: NodeSocket) -> NodeSocket:
        """This and `attribute` read 0 beyond the geometry's ends."""
        return self._sample(geometry, self.node("GeometryNodeInputPosition", {}), index, "FLOAT_VECTOR")

    def attribute(self, geometry: NodeSocket, name: str, index: NodeSocket, kind: str = "INT") -> NodeSocket:
        values = self.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)
        return self._sample(geometry, values, index, kind)

    def _sample(self, geometry: NodeSocket, value: NodeSocket, index: NodeSocket, kind: str) -> NodeSocket:
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.node("GeometryNodeSampleIndex", inputs, data_type=kind)
