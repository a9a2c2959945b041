"""The skin's node group, in the artist's materials. Only `add_to_material` puts it there."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object

from ..blender import storage
from ..blender.meshes import gather, mesh_of
from ..face.deformations import SKIN_STAGE
from . import modifiers
from .relief_nodes import SHADER, new_shader

_SHADING = "Shading"
_COLOURS = "Base Color", "Color"
_WIDTH = 220  # of the room that the node takes


def add_to_material(material: Material, face: Object | None = None) -> bool:
    """Ahead of each shader's colour and normal. Returns whether it has one. Without wrinkles the group does nothing."""
    tree: Any = material.node_tree
    shaders = [node for node in tree.nodes if _is_lit(node)]
    for shader in shaders:
        colour, normal = next(shader.inputs[n] for n in _COLOURS if n in shader.inputs), shader.inputs["Normal"]
        if any(is_ours(link.from_node) for link in (*colour.links, *normal.links)):
            continue
        group = tree.nodes.new("ShaderNodeGroup")
        group.node_tree, group.label, group.parent = _shader_for(face), SHADER, shader.parent
        group.location = shader.location.x - _WIDTH, shader.location.y + _WIDTH
        group.inputs["Color"].default_value = colour.default_value
        for name, socket in ("Color", colour), ("Normal", normal):
            if socket.is_linked:
                tree.links.new(socket.links[0].from_socket, group.inputs[name])
            tree.links.new(group.outputs[name], socket)
    return bool(shaders)


def can_shade(material: Material) -> bool:
    return material.node_tree is not None and any(map(_is_lit, material.node_tree.nodes))


def is_ours(node: Any) -> bool:
    return node.type == "GROUP" and (node.node_tree or {}).get(SKIN_STAGE) == _SHADING


def groups_of(part: Object) -> Iterator[Any]:
    trees = (slot.material.node_tree for slot in part.material_slots if slot.material)
    return (node for tree in trees if tree for node in tree.nodes if is_ours(node))


def follow_relief(part: Object) -> None:
    """The groups in its materials show the pattern that the part has now."""
    for group in groups_of(part):
        if group.node_tree.nodes["sharp"].image != _pictures(part)[0] and not group.id_data.library:
            earlier, group.node_tree = group.node_tree, _shader_for(part)
            storage.release(earlier)


def wrinkled_slots(part: Object) -> list[int]:
    """The numbers of the material slots that the part's folding skin has."""
    mesh, tension = mesh_of(part), modifiers.find(part, modifiers.TENSION).node_group
    room = gather(tension["Skin"].attributes["room"].data, "vector", np.float32, 3).any(axis=1)
    rows = gather(tension["Table"].attributes["position"].data, "vector", np.float32, 3)[:, 0].astype(int)
    folds = np.r_[False, room][rows][gather(mesh.loop_triangles, "vertices", np.int32, 3)].all(axis=1)
    return np.unique(gather(mesh.loop_triangles, "material_index", np.int32)[folds]).tolist()


def _is_lit(node: Any) -> bool:
    is_used = any(output.type == "SHADER" and output.is_linked for output in node.outputs)
    return is_used and "Normal" in node.inputs and any(name in node.inputs for name in _COLOURS)


def _pictures(part: Object | None) -> list[Any]:
    modifier = part and modifiers.find(part, modifiers.DISPLACEMENT)
    return [modifier.node_group[name] if modifier else None for name in ("sharp", "soft")]


def _shader_for(part: Object | None) -> NodeTree:
    sharp, soft = _pictures(part)
    groups = (tree for tree in bpy.data.node_groups if tree.get(SKIN_STAGE) == _SHADING and not tree.library)
    known = next((tree for tree in groups if tree.nodes["sharp"].image == sharp), None)
    return known or modifiers.stamped(new_shader(sharp, soft), _SHADING, "")
