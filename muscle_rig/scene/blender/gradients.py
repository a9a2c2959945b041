"""Colour an object of ours smoothly by a value at its vertices.

Solid shading shows vertex colours only if the viewport is set to, but always a material's. So modifiers cut the
polygons small, and give each the nearest of many materials.
"""

from collections.abc import Sequence
from math import radians

import bmesh
from bpy.types import Mesh, Object

from ...core.arrays import Floats
from . import colours
from .nodes import Nodes, new_modifier_tree

_SHADES = 64
_MOST_POLYGONS = 250_000  # once cut; a map follows the pose


def add_gradient(
    obj: Object, attribute: str, low: float, high: float, stops: Floats, below: Sequence[float] | None = None
) -> None:
    """stops: (S, 3), the colours from low to high. below: the colour of what is under `low`, if not the first."""
    mesh = obj.data
    _join_triangles(mesh)
    colours.add_ramp(mesh, stops, _SHADES)
    cutting = obj.modifiers.new("Subdivision", "SUBSURF")
    cutting.levels = sum(len(mesh.loops) * 4**level <= _MOST_POLYGONS for level in range(3))
    cutting.render_levels, cutting.use_limit_surface = cutting.levels, False

    nodes = Nodes(new_modifier_tree(".Muscle Rig gradient", {}))
    value = nodes.named(attribute)
    shade = nodes.math("ROUND", nodes.math("MULTIPLY", nodes.ramp(value, low, high), _SHADES - 1))
    if below:
        mesh.materials.append(colours.flat_material(".Muscle Rig no value", below))
        shade = nodes.switch(nodes.math("LESS_THAN", value, low), shade, _SHADES)
    inputs = {"Geometry": nodes.node("NodeGroupInput", {}), "Material Index": shade}
    nodes.finish(nodes.node("GeometryNodeSetMaterialIndex", inputs))
    obj.modifiers.new("Gradient", "NODES").node_group = nodes.tree


def _join_triangles(mesh: Mesh) -> None:
    """Subdivided triangles ripple."""
    editable = bmesh.new()
    editable.from_mesh(mesh)
    limits = {"angle_face_threshold": radians(60), "angle_shape_threshold": radians(60)}
    bmesh.ops.join_triangles(editable, faces=editable.faces, **limits)
    editable.to_mesh(mesh)
    editable.free()
