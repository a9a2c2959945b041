"""The node group that adds the stored offsets to a part. It needs no add-on."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree, Object

INFLUENCE, FIRST_VERTEX, FRAME_STATES = "Influence", "First Vertex", "Frame States"
INFLUENCE_GROUP, LIVE = "Influence Group", "Live"
CURRENT = "1"  # the only state, of a frame's one character, in which it is shown


@dataclass(frozen=True)
class Layout:
    table: Object  # attributes "row", by vertex, and "slot", by frame; both count from 1
    chunks: list[Object]  # their vertices are the offsets, slot after slot
    rows: int
    slots_per_chunk: int
    first_frame: int
    time_stretch: float


def new_player(layout: Layout) -> NodeTree:
    tree: Any = bpy.data.node_groups.new(".Muscle Rig", "GeometryNodeTree")
    tree.is_modifier = True
    _declare_sockets(tree)
    graph = _Graph(tree, layout)
    moved, offset = graph.math("GREATER_THAN", graph.row, 0), graph.scaled(graph.offset(), graph.influence())
    inputs = {"Geometry": graph.inputs["Geometry"], "Selection": moved, "Offset": offset}
    geometry = graph.node("GeometryNodeSetPosition", inputs)
    tree.links.new(geometry, tree.nodes.new("NodeGroupOutput").inputs[0])
    for number, node in enumerate(tree.nodes):
        node.location = 200 * (number // 6), -250 * (number % 6)
    return tree


def chunk_objects(player: NodeTree) -> list[Object]:
    nodes: Any = player.nodes
    count = sum(node.name.startswith("Chunk ") for node in nodes)
    return [nodes[f"Chunk {number}"].inputs["Object"].default_value for number in range(count)]


def _declare_sockets(tree: Any) -> None:
    """Always in this order: a modifier keeps its values from one player to the next by the sockets' numbers."""
    tree.interface.new_socket("Geometry", in_out="INPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    influence = tree.interface.new_socket(INFLUENCE, socket_type="NodeSocketFloat")
    influence.description = "How much of the correction is shown, from 0 (the plain keys) to 1"
    influence.subtype, influence.default_value, influence.min_value, influence.max_value = "FACTOR", 1.0, 0.0, 1.0
    for name, kind in ((FIRST_VERTEX, "Int"), (FRAME_STATES, "String"), (INFLUENCE_GROUP, "String"), (LIVE, "Object")):
        tree.interface.new_socket(name, socket_type=f"NodeSocket{kind}").hide_in_modifier = True


class _Graph:
    def __init__(self, tree: Any, layout: Layout) -> None:
        self.tree, self.layout = tree, layout
        self.inputs = tree.nodes.new("NodeGroupInput").outputs
        self.table = self._geometry(layout.table, "Table")
        self.chunks = [self._geometry(chunk, f"Chunk {number}") for number, chunk in enumerate(layout.chunks)]
        vertex = self.math("ADD", self.node("GeometryNodeInputIndex", {}), self.inputs[FIRST_VERTEX])
        self.row = self._look_up("row", vertex)

    def offset(self) -> NodeSocket:
        """Between two frames. For the share of a frame that is not current, Live's offset stands in, if it has one."""
        frame = self.node("GeometryNodeInputSceneTime", {}, "Frame")
        time = self.math("MULTIPLY_ADD", frame, self.layout.time_stretch, -self.layout.first_frame)
        before, share = self.math("FLOOR", time), self.math("FRACT", time)
        frames = (before, self.math("SUBTRACT", 1, share)), (self.math("ADD", before, 1), share)
        stored = [self._stored(*frame) for frame in frames] if self.chunks else []
        left = reduce(partial(self.math, "SUBTRACT"), (shown for _, shown in stored), self.math("ADD", 1, 0))
        live = self._point(self._geometry(self.inputs[LIVE], "Live"), self.math("SUBTRACT", self.row, 1))
        return reduce(self._sum, (self.scaled(*part) for part in (*stored, (live, left))))

    def influence(self) -> NodeSocket:
        """Times the painted map, on a part that has it."""
        name = {"Name": self.inputs[INFLUENCE_GROUP]}
        painted = self.node("GeometryNodeInputNamedAttribute", name, data_type="FLOAT")
        absent = self.math("SUBTRACT", 1, painted.node.outputs["Exists"])
        return self.math("MULTIPLY", self.inputs[INFLUENCE], self.math("ADD", painted, absent))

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

    def math(self, operation: str, *values: NodeSocket | float) -> NodeSocket:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)

    def scaled(self, vector: NodeSocket, factor: NodeSocket) -> NodeSocket:
        return self.node("ShaderNodeVectorMath", {0: vector, "Scale": factor}, operation="SCALE")

    def _sum(self, first: NodeSocket, second: NodeSocket) -> NodeSocket:
        return self.node("ShaderNodeVectorMath", {0: first, 1: second}, operation="ADD")

    def _stored(self, frame: NodeSocket, share: NodeSocket) -> tuple[NodeSocket, NodeSocket]:
        """The offset at a frame, counted from the first; and its share, which is zero unless that frame is current."""
        layout = self.layout
        number = self._look_up("slot", frame)
        state = self.node("FunctionNodeSliceString", {0: self.inputs[FRAME_STATES], "Position": frame, "Length": 1})
        current = self.node("FunctionNodeCompare", {"A": state, "B": CURRENT}, data_type="STRING", operation="EQUAL")
        shown = self.math("MULTIPLY", current, self.math("GREATER_THAN", number, 0))

        slot = self.math("SUBTRACT", number, 1)
        switch = self.tree.nodes.new("GeometryNodeIndexSwitch")
        switch.data_type = "GEOMETRY"
        while len(switch.index_switch_items) < len(self.chunks):
            switch.index_switch_items.new()
        which = self.math("FLOOR", self.math("DIVIDE", slot, layout.slots_per_chunk))
        for source, target in zip([which, *self.chunks], switch.inputs):
            self.tree.links.new(source, target)
        within = self.math("MODULO", slot, layout.slots_per_chunk)
        point = self.math("MULTIPLY_ADD", within, layout.rows, self.math("SUBTRACT", self.row, 1))
        return self._point(switch.outputs[0], point), self.math("MULTIPLY", shown, share)

    def _point(self, geometry: NodeSocket, index: NodeSocket) -> NodeSocket:
        return self._sample(geometry, self.node("GeometryNodeInputPosition", {}), index, "FLOAT_VECTOR")

    def _geometry(self, holder: Object | NodeSocket, name: str) -> NodeSocket:
        return self.node("GeometryNodeObjectInfo", {"Object": holder}, "Geometry", name=name)

    def _look_up(self, attribute: str, index: NodeSocket) -> NodeSocket:
        values = self.node("GeometryNodeInputNamedAttribute", {"Name": attribute}, data_type="INT")
        return self._sample(self.table, values, index, "INT")

    def _sample(self, geometry: NodeSocket, value: NodeSocket, index: NodeSocket, kind: str) -> NodeSocket:
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.node("GeometryNodeSampleIndex", inputs, data_type=kind)
