"""The node group that adds the stored offsets to a part, if the part is in the pose that they were solved for.

It needs no add-on.
"""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree, Object

from ..blender.nodes import Nodes

INFLUENCE, FIRST_VERTEX, FRAME_STATES = "Influence", "First Vertex", "Frame States"
INFLUENCE_GROUP, LIVE, GAP_STATES = "Influence Group", "Live", "Gap States"
CURRENT = "1"  # the only state, of a frame's one character, in which it is shown
# A gap's one character, by whether the frame before it and the frame after it may be used there.
GAPS = {(True, True): "1", (True, False): "<", (False, True): ">", (False, False): "0"}

_WHOLE = 0.01  # a time as near to a frame as this is that frame: Time Stretching rounds
# Between two frames the keys follow curves of their own, so they may leave the straight way by a share of its length,
# and by so many tolerances.
_STRAY_SHARE, _STRAY_TOLERANCES = 0.5, 10


@dataclass(frozen=True)
class Layout:
    table: Object  # docs/formats.md lists its attributes
    chunks: list[Object]  # their vertices are the offsets, slot after slot
    rows: int
    slots_per_chunk: int
    checks: int  # how many vertices are checked
    first_frame: int
    time_stretch: float


def new_player(layout: Layout) -> NodeTree:
    tree: Any = bpy.data.node_groups.new(".Muscle Rig", "GeometryNodeTree")
    tree.is_modifier = True
    _declare_sockets(tree)
    player = _Player(tree, layout)
    player.finish(player.corrected())
    return tree


def _declare_sockets(tree: Any) -> None:
    """Always in this order: a modifier keeps its values from one player to the next by the sockets' numbers."""
    tree.interface.new_socket("Geometry", in_out="INPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    influence = tree.interface.new_socket(INFLUENCE, socket_type="NodeSocketFloat")
    influence.description = "How much of the correction is shown, from 0 (the plain keys) to 1"
    influence.subtype, influence.default_value, influence.min_value, influence.max_value = "FACTOR", 1.0, 0.0, 1.0
    hidden = {
        FIRST_VERTEX: "Int",
        FRAME_STATES: "String",
        INFLUENCE_GROUP: "String",
        LIVE: "Object",
        GAP_STATES: "String",
    }
    for name, kind in hidden.items():
        tree.interface.new_socket(name, socket_type=f"NodeSocket{kind}").hide_in_modifier = True


class _Player(Nodes):
    def __init__(self, tree: Any, layout: Layout) -> None:
        super().__init__(tree)
        self.layout, self.inputs = layout, tree.nodes.new("NodeGroupInput").outputs
        self.mesh, self.first_vertex = self.inputs["Geometry"], self.inputs[FIRST_VERTEX]
        self.table = self.geometry(layout.table, "Table")
        self.chunks = [self.geometry(chunk, f"Chunk {number}") for number, chunk in enumerate(layout.chunks)]
        self.index = self.node("GeometryNodeInputIndex", {})
        self.count = self.attribute(self.table, "count", self.first_vertex)
        row = self.attribute(self.table, "row", self.math("ADD", self.index, self.first_vertex))
        self.row = self.math("SUBTRACT", row, 1)

    def corrected(self) -> NodeSocket:
        """Wherever no stored frame is shown, Live's offset stands in, if it has one."""
        offset = self.position(self.geometry(self.inputs[LIVE], "Live"), self.row)
        if self.chunks:
            earlier, later, share = self._slots()
            share, agrees = self._compared(earlier, later, share)
            stored = self.blend(self._offset(earlier), self._offset(later), share)
            offset = self.switch(
                self.math("MULTIPLY", agrees, self.math("GREATER_THAN", earlier, -1)), offset, stored, "VECTOR"
            )
        moved = {"Geometry": self.mesh, "Selection": self.math("GREATER_THAN", self.row, -1)}
        geometry = self.node("GeometryNodeSetPosition", moved | {"Offset": self.scaled(offset, self._influence())})
        size = self.point_count(self.mesh)
        return self.switch(self.math("COMPARE", size, self.count, 0.5), self.mesh, geometry, "GEOMETRY")

    def _slots(self) -> tuple[NodeSocket, NodeSocket, NodeSocket]:
        """Those before and after the scene's time, and its share of the way. One may stand for both; -1 is none."""
        frame = self.node("GeometryNodeInputSceneTime", {}, "Frame")
        time = self.math("MULTIPLY_ADD", frame, self.layout.time_stretch, -self.layout.first_frame)
        is_whole = self.math("COMPARE", time, self.math("ROUND", time), _WHOLE)
        time = self.switch(is_whole, time, self.math("ROUND", time))
        before, after = self.math("FLOOR", time), self.math("CEIL", time)
        gap = self.switch(is_whole, self.character(self.inputs[GAP_STATES], after), "", "STRING")
        earlier, later = self._slot(before, gap, GAPS[False, True]), self._slot(after, gap, GAPS[True, False])
        either = self.math("MAXIMUM", earlier, later)
        earlier, later = (self.switch(self.math("LESS_THAN", slot, 0), slot, either) for slot in (earlier, later))
        return earlier, later, self.math("FRACT", time)

    def _slot(self, frame: NodeSocket, gap: NodeSocket, barred_by: str) -> NodeSocket:
        is_current = self.equal(self.character(self.inputs[FRAME_STATES], frame), CURRENT)
        is_barred = self.math("ADD", self.equal(gap, barred_by), self.equal(gap, GAPS[False, False]))
        is_usable = self.math("GREATER_THAN", is_current, is_barred)
        return self.math("MULTIPLY_ADD", is_usable, self.attribute(self.table, "slot", frame), -1)

    def _compared(self, earlier: NodeSocket, later: NodeSocket, share: NodeSocket) -> tuple[NodeSocket, NodeSocket]:
        """How far the checked vertices have come from one slot to the other, and whether they are on that way."""
        points = self.node("GeometryNodePoints", {"Count": self.layout.checks})
        vertex = self.math("SUBTRACT", self.attribute(self.table, "checked", self.index), self.first_vertex)
        is_own = self.math(
            "MULTIPLY", self.math("GREATER_THAN", vertex, -1), self.math("LESS_THAN", vertex, self.count)
        )

        def statistic(value: NodeSocket, which: str) -> NodeSocket:
            inputs = {"Geometry": points, "Selection": is_own, "Attribute": value}
            return self.node("GeometryNodeAttributeStatistic", inputs, which)

        start, end = (
            self.position(self.table, self.math("MULTIPLY_ADD", slot, self.layout.checks, self.index))
            for slot in (earlier, later)
        )
        # In tolerances.
        scale = self.attribute(self.table, "scale", self.first_vertex, "FLOAT")
        way, gone = (
            self.scaled(self.vector("SUBTRACT", to, start), scale) for to in (end, self.position(self.mesh, vertex))
        )
        along, whole = (statistic(self.vector("DOT_PRODUCT", some, way), "Sum") for some in (gone, way))
        # Where the keys stand still, the time decides.
        share = self.math("DIVIDE", self.math("ADD", along, share), self.math("ADD", whole, 1), use_clamp=True)
        miss = statistic(self.vector("DISTANCE", gone, self.scaled(way, share)), "Max")
        stray = self.math("MULTIPLY_ADD", statistic(self.vector("LENGTH", way), "Max"), _STRAY_SHARE, _STRAY_TOLERANCES)
        return share, self.math("LESS_THAN", miss, self.switch(self.math("COMPARE", earlier, later, 0.5), stray, 1))

    def _offset(self, slot: NodeSocket) -> NodeSocket:
        layout, switch = self.layout, self.tree.nodes.new("GeometryNodeIndexSwitch")
        switch.data_type = "GEOMETRY"
        while len(switch.index_switch_items) < len(self.chunks):
            switch.index_switch_items.new()
        which = self.math("FLOOR", self.math("DIVIDE", slot, layout.slots_per_chunk))
        for source, target in zip([which, *self.chunks], switch.inputs):
            self.tree.links.new(source, target)
        within = self.math("MODULO", slot, layout.slots_per_chunk)
        return self.position(switch.outputs[0], self.math("MULTIPLY_ADD", within, layout.rows, self.row))

    def _influence(self) -> NodeSocket:
        """Times the painted map, on a part that has it."""
        return self.math("MULTIPLY", self.inputs[INFLUENCE], self.painted(self.inputs[INFLUENCE_GROUP], 1))
