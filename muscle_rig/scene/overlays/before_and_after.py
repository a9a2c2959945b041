"""The plain keys beside the simulation, or wiped across it. Helper objects show them, in the viewport alone."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, NodeSocket, NodeTree, Object

from ...core.arrays import Floats
from ..blender.helpers import add_helper, helpers, remove_helpers
from ..blender.nodes import Nodes
from ..face.deformations import skin_stage
from ..playback import display
from ..playback.player import INFLUENCE
from ..rig.rigged import Rigged, load_rigged

OFF, SIDE_BY_SIDE, WIPE = "OFF", "SIDE_BY_SIDE", "WIPE"
_KIND, _PLAIN_KIND = "before and after", "plain keys"
_APART, _HALF_WIPE = 200.0, 90.0  # canonical
_WAS_DRAWN = "muscle_rig_was_drawn"  # on a part that the wipe stands in for: its own Display As
_PHYSICS = {"CLOTH", "COLLISION", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY"}


def shown(face: Object) -> str:
    return next((obj.get("mode", OFF) for obj in helpers(face, _KIND)), OFF)


def wipe_property(face: Object) -> tuple[Any, str] | None:
    """The owner and the path, for `layout.prop`."""
    modifiers = (modifier for obj in helpers(face, _KIND) for modifier in obj.modifiers[:1])
    return next((display.influence_property(modifier) for modifier in modifiers if shown(face) == WIPE), None)


def show(face: Object, mode: str, depsgraph: Depsgraph) -> None:
    rigged = load_rigged(face)
    to_world = rigged.to_world(depsgraph)
    to_canonical = np.linalg.solve(to_world, np.array(face.evaluated_get(depsgraph).matrix_world))
    hide(face)
    graph = _Graph([_plain_copy(face, part) for part in rigged.parts])
    obj = add_helper(face, "Before and After", _KIND, bpy.data.meshes.new("Before and After"))
    obj["mode"], obj.hide_render, obj.hide_select = mode, True, True
    if mode == WIPE:
        graph.output(graph.wiped(rigged.parts, to_canonical[0]))
        for part in rigged.parts:
            part[_WAS_DRAWN], part.display_type = part.display_type, "BOUNDS"
    else:
        obj["offset"] = offset = (to_world[:3, 0] * -_APART).tolist()
        graph.output(graph.beside(rigged, offset))
    obj.modifiers.new("Before and After", "NODES").node_group = graph.tree


def offset(face: Object) -> Floats:
    """From the face to its plain copy, in the world."""
    return next((np.array(obj["offset"]) for obj in helpers(face, _KIND) if "offset" in obj), np.zeros(3))


def hide(face: Object) -> None:
    parts = {face, *(own.target for obj in helpers(face, _PLAIN_KIND) for own in obj.constraints[:1])}
    for part in filter(None, parts):
        if _WAS_DRAWN in part:
            part.display_type = part.pop(_WAS_DRAWN)
    remove_helpers(face, _KIND)
    remove_helpers(face, _PLAIN_KIND)


def _plain_copy(face: Object, part: Object) -> Object:
    """It shares the part's mesh, and so its keys, and has the artist's modifiers but none of ours."""
    copy = add_helper(face, f"{part.name} Plain", _PLAIN_KIND, part.data)
    copy.constraints.new("COPY_TRANSFORMS").target = part
    for own, other in zip(copy.material_slots, part.material_slots):
        if other.link == "OBJECT":
            own.link, own.material = other.link, other.material
    with bpy.context.temp_override(object=part, active_object=part, selected_editable_objects=[copy]):
        bpy.ops.object.make_links_data(type="MODIFIERS")
    for modifier in list(copy.modifiers):
        if modifier == display.find_modifier(copy) or skin_stage(modifier) or modifier.type in _PHYSICS:
            copy.modifiers.remove(modifier)
    copy.hide_viewport = copy.hide_render = copy.hide_select = True
    return copy


class _Graph(Nodes):
    """All geometry is in the face's space."""

    def __init__(self, copies: list[Object]) -> None:
        tree: NodeTree = bpy.data.node_groups.new(".Muscle Rig before and after", "GeometryNodeTree")
        super().__init__(tree)
        self._copies = copies
        self.tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")

    def output(self, geometry: NodeSocket) -> None:
        in_viewport = self.node("GeometryNodeSwitch", {"True": geometry}, input_type="GEOMETRY")
        self.tree.links.new(self.node("GeometryNodeIsViewport", {}), in_viewport.node.inputs["Switch"])
        self.tree.links.new(in_viewport, self.tree.nodes.new("NodeGroupOutput").inputs[0])

    def beside(self, rigged: Rigged, offset: list[float]) -> NodeSocket:
        """offset: in the world, so that the copy turns about its own neck."""
        own = self.node("GeometryNodeObjectInfo", {"Object": self.node("GeometryNodeSelfObject", {})}, "Transform")
        to_local = self.node("FunctionNodeInvertMatrix", {0: own})
        shift = self.node("FunctionNodeTransformDirection", {"Direction": offset, "Transform": to_local})
        plain = self._joined(self._read([*self._copies, *rigged.colliders()], as_instances=True))
        return self.node("GeometryNodeTransform", {"Geometry": plain, "Translation": shift})

    def wiped(self, parts: list[Object], to_left: Floats) -> NodeSocket:
        """to_left: (4,), from a point to its canonical x."""
        slider = self.tree.interface.new_socket(INFLUENCE, socket_type="NodeSocketFloat")
        slider.description = "How much of the face shows the plain keys"
        slider.subtype, slider.default_value, slider.min_value, slider.max_value = "FACTOR", 0.5, 0.0, 1.0
        edge = self.math("MULTIPLY_ADD", self.node("NodeGroupInput", {}), 2 * _HALF_WIPE, -_HALF_WIPE - to_left[3])
        x = self.vector("DOT_PRODUCT", self.node("GeometryNodeInputPosition", {}), to_left[:3].tolist())
        halves = []
        for objects, beyond in (self._copies, "GREATER_THAN"), (parts, "LESS_THAN"):
            # A polygon goes only if all of its corners are beyond, so that no gap opens.
            is_beyond = self.node("FunctionNodeCompare", {0: x, 1: edge}, operation=beyond)
            selection = self.node("GeometryNodeFieldOnDomain", {0: is_beyond}, data_type="BOOLEAN", domain="POINT")
            inputs = {"Geometry": self._joined(self._read(objects, as_instances=False)), "Selection": selection}
            halves.append(self.node("GeometryNodeDeleteGeometry", inputs, domain="FACE"))
        return self._joined(halves)  # as one mesh, since the viewport would outline two

    def _read(self, objects: list[Object], as_instances: bool) -> list[NodeSocket]:
        found = [self.node("GeometryNodeObjectInfo", {0: o}, "Geometry", transform_space="RELATIVE") for o in objects]
        return [self.node("GeometryNodeGeometryToInstance", {0: own}) for own in found] if as_instances else found

    def _joined(self, geometries: list[NodeSocket]) -> NodeSocket:
        join = self.tree.nodes.new("GeometryNodeJoinGeometry")
        for geometry in geometries:
            self.tree.links.new(geometry, join.inputs[0])
        return join.outputs[0]
