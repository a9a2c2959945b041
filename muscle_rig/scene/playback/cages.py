"""Playing the correction after a Multiresolution, which lets no Geometry Nodes come before it.

The offsets are laid on a cage, a copy of the base mesh, and subdivided as the mesh was. Each of its vertices has three
more beside it, along the axes, which show how an Armature that comes earlier has turned it.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import NodeSocket, Object

from ..blender import storage
from ..blender.meshes import basis, gather, group_weights, mesh_of, multires_of, set_vertices
from ..blender.nodes import Nodes
from ..face.skinning import armature_modifiers

CAGE = "Cage"
_STEP = 0.01  # of the mesh's size
_SKINNING = "object", "use_deform_preserve_volume", "vertex_group", "invert_vertex_group", "use_multi_modifier"


def new_cage(part: Object, build_id: str) -> Object:
    source, points, mesh = mesh_of(part), basis(part), bpy.data.meshes.new(storage.PREFIX + " cage")
    step = _STEP * float(np.ptp(points, axis=0).max())
    mesh.vertices.add(4 * len(points))
    set_vertices(mesh, np.concatenate([points, *(points + step * np.eye(3)[:, None])]))
    # Subdivision numbers its vertices by the order of edges and faces.
    for name, fields in {
        "edges": ["vertices"],
        "loops": ["vertex_index", "edge_index"],
        "polygons": ["loop_start"],
    }.items():
        getattr(mesh, name).add(len(getattr(source, name)))
        for field in fields:
            getattr(mesh, name).foreach_set(
                field, gather(getattr(source, name), field, np.int32, 1 + (name == "edges")).ravel()
            )
    mesh.update()
    storage.add_attribute(mesh, "per step", np.full(len(mesh.vertices), 1 / step, np.float32))
    cage = storage.holder(mesh)
    cage["build_id"] = build_id
    if skinnings := _skinnings(part):
        cage.constraints.new("COPY_TRANSFORMS").target = part
        weights = group_weights(part, part.vertex_groups.keys()).tocoo()
        groups = [cage.vertex_groups.new(name=group.name) for group in part.vertex_groups]
        for vertex, group, weight in zip(weights.row.tolist(), weights.col.tolist(), weights.data.tolist()):
            groups[group].add(range(vertex, len(mesh.vertices), len(points)), weight, "REPLACE")
        for skinning in skinnings:
            copy = cage.modifiers.new(skinning.name, "ARMATURE")
            for name in _SKINNING:
                setattr(copy, name, getattr(skinning, name))
    return cage


def fits(cage: Object | None, part: Object, build_id: str) -> bool:
    if not cage or cage.get("build_id") != build_id:
        return False
    return [m.object for m in cage.modifiers] == [m.object for m in _skinnings(part)] and all(
        constraint.target == part for constraint in cage.constraints
    )


def subdivided_offsets(
    nodes: Nodes, mesh: NodeSocket, cage: NodeSocket, count: NodeSocket, offset: NodeSocket
) -> NodeSocket:
    """offset: a field on the cage's first `count` vertices. Returns one on the mesh."""
    index, position = (nodes.node(f"GeometryNodeInput{name}", {}) for name in ("Index", "Position"))
    axes = (nodes.position(cage, nodes.math("MULTIPLY_ADD", count, axis + 1, index)) for axis in range(3))
    x, y, z = (
        nodes.scaled(nodes.vector("SUBTRACT", axis, position), part) for axis, part in zip(axes, nodes.parts(offset))
    )
    turned = nodes.scaled(nodes.vector("ADD", nodes.vector("ADD", x, y), z), nodes.named("per step"))
    laid = nodes.node("GeometryNodeSetPosition", {"Geometry": cage, "Position": turned})
    beside = nodes.math("GREATER_THAN", index, nodes.math("SUBTRACT", count, 0.5))
    base = nodes.node("GeometryNodeDeleteGeometry", {"Geometry": laid, "Selection": beside})
    corners = (
        nodes.node("GeometryNodeAttributeDomainSize", {"Geometry": own}, "Face Corner Count") for own in (mesh, cage)
    )
    level = nodes.math("ROUND", nodes.math("LOGARITHM", nodes.math("DIVIDE", *corners), 4))
    fine = nodes.node("GeometryNodeSubdivisionSurface", {"Mesh": base, "Level": level})
    is_same = nodes.math("COMPARE", nodes.point_count(fine), nodes.point_count(mesh), 0.5)
    return nodes.switch(is_same, (0, 0, 0), nodes.position(fine, index), "VECTOR")


def _skinnings(part: Object) -> list[Any]:
    before = part.modifiers[: part.modifiers.find(multires_of(part).name)]
    return [m for m in before if m.type == "ARMATURE" and m.show_viewport] if armature_modifiers(part) else []
