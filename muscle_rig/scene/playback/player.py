"""The node group that adds the stored offsets to a part, if the part is in the pose that they were solved for.

It needs no add-on.
"""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Mesh, NodeSocket, NodeTree

from ..blender.reel import Line, ReelNodes, new_reel
from .cages import CAGE, subdivided_offsets

INFLUENCE, FIRST_VERTEX, FRAME_STATES = "Influence", "First Vertex", "Frame States"
INFLUENCE_GROUP, LIVE, GAP_STATES = "Influence Group", "Live", "Gap States"
CURRENT = "1"  # the only state, of a frame's one character, in which it is shown
# A gap's one character, by whether the frame before it and the frame after it may be used there.
GAPS = {(True, True): "1", (True, False): "<", (False, True): ">", (False, False): "0"}
TABLE, FIRST_FRAME = "Table", "First Frame"  # nodes

_WHOLE = 0.01  # a time as near to a frame as this is that frame: Time Stretching rounds
# Between two frames the keys follow curves of their own, so they may leave the straight way by a share of its length,
# and by so many tolerances.
_STRAY_SHARE, _STRAY_TOLERANCES = 0.5, 10


@dataclass(frozen=True)
class Layout:
    table: Mesh  # docs/formats.md lists its attributes
    rows: int
    checks: int  # how many vertices are checked
    time_stretch: float
    has_cages: bool = False  # some part has a Multiresolution


def new_player(layout: Layout) -> NodeTree:
    """Its reel has no pages yet."""
    tree: Any = bpy.data.node_groups.new(".Muscle Rig", "GeometryNodeTree")
    tree.is_modifier = True
    _declare_sockets(tree, layout.has_cages)
    player = _Player(tree, layout)
    player.finish(player.corrected())
    return tree


def _declare_sockets(tree: Any, has_cages: bool) -> None:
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
    } | ({CAGE: "Object"} if has_cages else {})
    for name, kind in hidden.items():
        tree.interface.new_socket(name, socket_type=f"NodeSocket{kind}").hide_in_modifier = True


class _Player(ReelNodes):
    def __init__(self, tree: Any, layout: Layout) -> None:
        super().__init__(tree)
        self.layout, self.inputs = layout, tree.nodes.new("NodeGroupInput").outputs
        self.mesh, self.first_vertex = self.inputs["Geometry"], self.inputs[FIRST_VERTEX]
        self.table, self.reel = self.held(layout.table, TABLE), new_reel()
        self.first_frame, self.lengths = self.constant(0, FIRST_FRAME), (layout.checks, layout.rows)
        self.index = self.node("GeometryNodeInputIndex", {})
        self.count = self.attribute(self.table, "count", self.first_vertex)

    def corrected(self) -> NodeSocket:
        """Wherever no stored frame is shown, Live's offset stands in, if it has one."""
        vertex = self.math("ADD", self.index, self.first_vertex)
        row = self.attribute(self.table, "row", vertex)
        live = self.position(self.geometry(self.inputs[LIVE], "Live"), self.math("SUBTRACT", row, 1))
        earlier, later, share, is_any, is_one = self._lines()
        share, agrees = self._compared(earlier, later, share, is_one)
        rank = self.attribute(self.table, "rank", vertex)
        start, end = (self.listed(line, self.lengths, 1, rank) for line in (earlier, later))
        stored = self._local(self.switch(is_one, self.blend(start, end, share), start, "VECTOR"))
        offset = self.switch(self.switch(is_any, 0, agrees), live, stored, "VECTOR")
        is_known = self.math("COMPARE", self.point_count(self.mesh), self.count, 0.5)
        corrected = self.switch(is_known, self.mesh, self._moved(offset, row), "GEOMETRY")
        if not self.layout.has_cages:
            return corrected
        cage, own = self.geometry(self.inputs[CAGE], CAGE), self.switch(row, (0, 0, 0), offset, "VECTOR")
        fine = self._moved(subdivided_offsets(self, self.mesh, cage, self.count, own), True)
        return self.switch(self.point_count(cage), corrected, fine, "GEOMETRY")

    def _moved(self, offset: NodeSocket, selection: NodeSocket | bool) -> NodeSocket:
        inputs = {"Geometry": self.mesh, "Selection": selection, "Offset": self.scaled(offset, self._influence())}
        return self.node("GeometryNodeSetPosition", inputs)

    def _lines(self) -> tuple[Line, Line, NodeSocket, NodeSocket, NodeSocket]:
        """Those before and after the scene's time; its share of the way; whether there is any; whether one is both."""
        frame = self.node("GeometryNodeInputSceneTime", {}, "Frame")
        time = self.math("SUBTRACT", self.math("MULTIPLY", frame, self.layout.time_stretch), self.first_frame)
        is_whole = self.math("COMPARE", time, self.math("ROUND", time), _WHOLE)
        time = self.switch(is_whole, time, self.math("ROUND", time))
        before, after = self.math("FLOOR", time), self.math("CEIL", time)
        gap = self.switch(is_whole, self.character(self.inputs[GAP_STATES], after), "", "STRING")
        # At a whole frame, the switches leave all that concerns the later one unevaluated.
        has_before = self._serves(before, gap, GAPS[False, True])
        has_after = self.switch(is_whole, self._serves(after, gap, GAPS[True, False]), 0)
        earlier = self._line(self.switch(has_before, after, before))
        later = self._line(after)
        is_one = self.switch(has_after, 1, self.math("COMPARE", earlier.place, later.place, 0.01))
        return earlier, later, self.math("FRACT", time), self.math("MAXIMUM", has_before, has_after), is_one

    def _line(self, frame: NodeSocket) -> Line:
        return self.line(self.reel, self.math("ADD", frame, self.first_frame))

    def _serves(self, frame: NodeSocket, gap: NodeSocket, barred_by: str) -> NodeSocket:
        is_current = self.equal(self.character(self.inputs[FRAME_STATES], frame), CURRENT)
        is_barred = self.math("ADD", self.equal(gap, barred_by), self.equal(gap, GAPS[False, False]))
        return self.switch(self.math("GREATER_THAN", is_current, is_barred), 0, self.is_sound(self._line(frame)))

    def _compared(
        self, earlier: Line, later: Line, share: NodeSocket, is_one: NodeSocket
    ) -> tuple[NodeSocket, NodeSocket]:
        """How far the checked vertices have come from one pose to the other, and whether they are on that way."""
        points = self.node("GeometryNodePoints", {"Count": self.layout.checks})
        vertex = self.math("SUBTRACT", self.attribute(self.table, "checked", self.index), self.first_vertex)
        is_own = self.math(
            "MULTIPLY", self.math("GREATER_THAN", vertex, -1), self.math("LESS_THAN", vertex, self.count)
        )

        def statistic(value: NodeSocket, which: str) -> NodeSocket:
            inputs = {"Geometry": points, "Selection": is_own, "Attribute": value}
            return self.node("GeometryNodeAttributeStatistic", inputs, which)

        # In tolerances, from the rest.
        start, end = (self.listed(line, self.lengths, 0, self.index) for line in (earlier, later))
        moved = self.vector("SUBTRACT", self.position(self.mesh, vertex), self.position(self.table, self.index))
        now = self.scaled(moved, self.attribute(self.table, "scale", self.first_vertex, "FLOAT"))
        way, gone = (self.vector("SUBTRACT", to, start) for to in (end, now))
        along, whole = (statistic(self.vector("DOT_PRODUCT", some, way), "Sum") for some in (gone, way))
        # Where the keys stand still, the time decides.
        share = self.math("DIVIDE", self.math("ADD", along, share), self.math("ADD", whole, 1), use_clamp=True)
        expected = self.switch(is_one, self.scaled(way, share), (0, 0, 0), "VECTOR")
        miss = statistic(self.vector("DISTANCE", gone, expected), "Max")
        stray = self.math("MULTIPLY_ADD", statistic(self.vector("LENGTH", way), "Max"), _STRAY_SHARE, _STRAY_TOLERANCES)
        return share, self.math("LESS_THAN", miss, self.math("ADD", self.switch(is_one, stray, 1), earlier.steps[0]))

    def _local(self, offset: NodeSocket) -> NodeSocket:
        first = self.attribute(self.table, "matrix", self.first_vertex)
        rows = (self.position(self.table, self.math("ADD", first, axis)) for axis in range(3))
        return self.combined(*(self.vector("DOT_PRODUCT", offset, row) for row in rows))

    def _influence(self) -> NodeSocket:
        """Times the painted map, on a part that has it."""
        return self.math("MULTIPLY", self.inputs[INFLUENCE], self.painted(self.inputs[INFLUENCE_GROUP], 1))
