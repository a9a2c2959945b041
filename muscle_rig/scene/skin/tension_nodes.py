"""The node group that measures the skin as it comes, and leaves `attributes` on it. It moves nothing.

The measuring is that of core/skin/gauge.py and `Folding.depths`. It needs no add-on, and stores nothing for a frame.
"""

from typing import Any

import numpy as np
from bpy.types import NodeSocket, NodeTree

from ...core.arrays import Floats
from ...core.skin.folding import DEEPEST, EASE, SLOPE, SMOOTHED_BY
from ...core.skin.gauge import BLURS, MOST_STRAIN
from ..blender import storage
from ..blender.nodes import Nodes, new_modifier_tree
from ..playback.player import CURRENT, FRAME_STATES, INFLUENCE, INFLUENCE_GROUP
from .attributes import DEPTHS, OUTWARD, SPOT, STRAIN
from .holders import Holders

GAINS, REMAINS, STRENGTH_GROUP, BLOOD = "Gains", "Remains", "Strength Group", "Blood"
_INPUTS = {
    INFLUENCE: "Float",
    INFLUENCE_GROUP: "String",
    FRAME_STATES: "String",
    GAINS: "Vector",
    REMAINS: "Vector",
    STRENGTH_GROUP: "String",
    BLOOD: "Object",
}
_VECTOR = "FLOAT_VECTOR"


def new_tension(holders: Holders, to_local: Floats) -> NodeTree:
    """to_local: (3, 3), from the canonical frame to the part's own."""
    tree = new_modifier_tree(f"{storage.PREFIX} Tension", _INPUTS)
    nodes = _Tension(tree, holders, to_local)
    nodes.finish(nodes.measured())
    return tree


class _Tension(Nodes):
    def __init__(self, tree: Any, holders: Holders, to_local: Floats) -> None:
        super().__init__(tree)
        self.inputs, self.to_local = tree.nodes.new("NodeGroupInput").outputs, to_local
        self.mesh, self.index = self.inputs["Geometry"], self.node("GeometryNodeInputIndex", {})
        self.rest, self.table = self.held(holders.skin, "Skin"), self.held(holders.table, "Table")
        local = self.position(self.mesh, self.named("source", "INT"))
        posed = self._times(np.linalg.inv(to_local), local)
        skin = self.node("GeometryNodeSetPosition", {"Geometry": self.rest, "Position": posed})
        self.skin = self.stored(skin, "metric", self._metric(), _VECTOR, "FACE")
        # A rig may scale the whole head, which is no strain.
        growth = self.math("MULTIPLY", self._trace(self.named("metric", _VECTOR)), 0.5)
        inputs = {"Geometry": self.skin, "Selection": self.named("steady", "BOOLEAN"), "Attribute": growth}
        self.squared_scale = self.node("GeometryNodeAttributeStatistic", inputs, "Median", domain="FACE")
        self.metric = self.scaled(self.named("metric", _VECTOR), self.math("DIVIDE", 1, self.squared_scale))

    def measured(self) -> NodeSocket:
        skin = self.stored(self.skin, "across", self._compressions(), _VECTOR)
        skin = self.stored(skin, "across", self._blurred(self._pooled(self.named("across", _VECTOR)), "wide"), _VECTOR)
        strains = self.vector("ADD", self._on_faces(self._principal_strains()), self.combined(0, 0, self._blood()))
        skin = self.stored(skin, "strains", self._blurred(strains, "even"), _VECTOR)
        row = self.math("SUBTRACT", self.parts(self.position(self.table, self.index))[0], 1)
        influence = self.math("MULTIPLY", self.inputs[INFLUENCE], self.painted(self.inputs[INFLUENCE_GROUP], 1))
        strength = self.math("MULTIPLY", influence, self.painted(self.inputs[STRENGTH_GROUP], 0.5))
        depths = self.scaled(self.sample(skin, self._depths(), row, _VECTOR), self.math("MULTIPLY", strength, 2))
        normal = self.scaled(self.node("GeometryNodeInputNormal", {}), self.math("SQRT", self.squared_scale))
        mesh = self.mesh
        for name, value in {
            DEPTHS: depths,
            OUTWARD: self.sample(skin, self._times(self.to_local, normal), row, _VECTOR),
            SPOT: self.position(self.rest, row),
            STRAIN: self.vector(
                "MULTIPLY", self.attribute(skin, "strains", row, _VECTOR), self.combined(1, 1, influence)
            ),
        }.items():
            mesh = self.stored(mesh, name, value, _VECTOR)
        is_known = self.math("COMPARE", self.point_count(self.mesh), self.point_count(self.table), 0.5)
        return self.switch(is_known, self.mesh, mesh, "GEOMETRY")

    def _metric(self) -> NodeSocket:
        corners = []
        for corner in range(3):
            number = self.math("MULTIPLY_ADD", self.index, 3, corner)
            inputs = {"Index": number, "Value": self.node("GeometryNodeInputPosition", {})}
            corners.append(self.node("GeometryNodeFieldAtIndex", inputs, domain="CORNER", data_type=_VECTOR))
        a, b = (self.vector("SUBTRACT", corner, corners[0]) for corner in corners[1:])
        return self.combined(*(self.vector("DOT_PRODUCT", *pair) for pair in ((a, a), (a, b), (b, b))))

    def _trace(self, metric: NodeSocket) -> NodeSocket:
        return self.vector("DOT_PRODUCT", metric, self.named("inverse", _VECTOR))

    def _compressions(self) -> NodeSocket:
        strains = []
        for p, q in zip(self.parts(self.named("first", _VECTOR)), self.parts(self.named("second", _VECTOR))):
            form = self.vector("MULTIPLY", self.combined(p, p, q), self.combined(p, self.math("MULTIPLY", q, 2), q))
            length = self.math("SQRT", self.vector("DOT_PRODUCT", self.metric, form))
            strains.append(self.clamped(self.math("SUBTRACT", 1, length), -MOST_STRAIN, MOST_STRAIN))
        return self._on_faces(self.combined(*strains))

    def _pooled(self, across: NodeSocket) -> NodeSocket:
        numbers, weights, shares = (self.named(f"pool_{name}", _VECTOR) for name in ("numbers", "weights", "shares"))
        stretch = self.vector("MULTIPLY", across, self.named("pool_stretch_factors", _VECTOR))
        given = self.vector("MULTIPLY", self.vector("MAXIMUM", across, stretch), weights)
        means = (
            self.node("GeometryNodeAccumulateField", {"Value": value, "Group ID": number}, "Total")
            for value, number in zip(self.parts(given), self.parts(numbers))
        )
        return self.vector("MULTIPLY_ADD", self.vector("SUBTRACT", self.combined(*means), across), shares, across)

    def _principal_strains(self) -> NodeSocket:
        """The most stretch and the most compression in any direction, from the eigenvalues of the metric."""

        def determinant(symmetric: NodeSocket, middle: float) -> NodeSocket:
            x, y, z = self.parts(symmetric)
            return self.math("MULTIPLY_ADD", self.math("MULTIPLY", y, y), -middle, self.math("MULTIPLY", x, z))

        mean = self.math("MULTIPLY", self._trace(self.metric), 0.5)
        product = self.math("MULTIPLY", determinant(self.metric, 1), determinant(self.named("inverse", _VECTOR), 0.25))
        apart = self.math("SQRT", self.math("SUBTRACT", self.math("MULTIPLY", mean, mean), product))
        longest, shortest = (self.math("SQRT", self.math(sign, mean, apart)) for sign in ("ADD", "SUBTRACT"))
        strains = self.math("SUBTRACT", longest, 1), self.math("SUBTRACT", 1, shortest)
        return self.combined(*(self.clamped(strain, 0, MOST_STRAIN) for strain in strains), 0)

    def _depths(self) -> NodeSocket:
        across, depths = self.named("across", _VECTOR), []
        onsets, ranges, habits = (self.named(name, _VECTOR) for name in ("onsets", "ranges", "habits"))
        strains = self.vector("DIVIDE", self.vector("SUBTRACT", across, onsets), ranges)
        stretches = self.vector(
            "MAXIMUM", self.scaled(self.vector("DIVIDE", across, ranges), -1 / SMOOTHED_BY), (0,) * 3
        )
        staying = self.vector("MULTIPLY", self.inputs[REMAINS], habits)
        staying = self.vector("DIVIDE", staying, self.vector("ADD", stretches, (1, 1, 1)))
        for strain, gain, stays in zip(*map(self.parts, (strains, self.inputs[GAINS], staying))):
            strain = self.math("MAXIMUM", strain, 0)
            root = self.math("DIVIDE", strain, self.math("SQRT", self.math("ADD", strain, EASE)))
            buckled = self.math("MULTIPLY", self.math("TANH", self.math("MULTIPLY", root, SLOPE)), DEEPEST)
            depths.append(self.vector("LENGTH", self.combined(self.math("MULTIPLY", gain, buckled), stays, 0)))
        return self.vector("MULTIPLY", self.combined(*depths), self.named("room", _VECTOR))

    def _blood(self) -> NodeSocket:
        """Of the nearest frame, if that is current. `blood_store` lays it out."""
        store, site = self.geometry(self.inputs[BLOOD], "Blood"), self.named("site", "INT")
        first_frame, stretch, _ = self.parts(self.position(store, 0))
        time = self.math("MULTIPLY", self.node("GeometryNodeInputSceneTime", {}, "Frame"), stretch)
        frame = self.math("ROUND", self.math("SUBTRACT", time, first_frame))
        is_current = self.equal(self.character(self.inputs[FRAME_STATES], frame), CURRENT)
        is_shown = self.math("MULTIPLY", is_current, self.math("GREATER_THAN", self.math("MINIMUM", frame, site), -1))
        start = self.parts(self.position(store, self.math("ADD", frame, 1)))[0]
        three = self.position(store, self.math("ADD", start, self.math("FLOOR", self.math("DIVIDE", site, 3))))
        which = self.combined(*(self.math("COMPARE", self.math("MODULO", site, 3), axis, 0.5) for axis in range(3)))
        return self.math("MULTIPLY", self.vector("DOT_PRODUCT", three, which), is_shown)

    def _times(self, matrix: Floats, vector: NodeSocket) -> NodeSocket:
        return self.combined(*(self.vector("DOT_PRODUCT", vector, row) for row in matrix.tolist()))

    def _on_faces(self, vector: NodeSocket) -> NodeSocket:
        return self.node("GeometryNodeFieldOnDomain", {"Value": vector}, domain="FACE", data_type=_VECTOR)

    def _blurred(self, vector: NodeSocket, weights: str) -> NodeSocket:
        inputs = {"Value": vector, "Iterations": BLURS, "Weight": self.named(weights)}
        return self.node("GeometryNodeBlurAttribute", inputs, data_type=_VECTOR)
