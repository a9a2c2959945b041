"""Short-lived copies of the meshes, as an engine should get them, under the originals' names."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, Material, Object

from ..blender.colours import flat_material, set_materials
from ..blender.meshes import basis, is_display, mesh_of
from ..blender.storage import PREFIX
from ..face.shape_keys import key_blocks, shapes
from ..session import session
from ..skin import shading
from .unwrapping import Layout, exported_mesh, slot_materials, slot_numbers, uv_set

_KINDS = "collections", "objects", "meshes", "materials", "actions"


def exported_meshes(parts: Sequence[Object]) -> list[Object]:
    """The face's, and the other selected ones."""
    selected = (obj for obj in bpy.context.view_layer.objects.selected if obj.type == "MESH" and not is_display(obj))
    return list(dict.fromkeys([*parts, *selected]))


@contextmanager
def copied(meshes: Sequence[Object]) -> Iterator["Copies"]:
    """No step of long work may end while they exist."""
    known = {data for kind in _KINDS for data in getattr(bpy.data, kind)}
    with session.unwatched(), ExitStack() as names:
        try:
            yield Copies(meshes, names)
        finally:
            bpy.data.batch_remove([data for kind in _KINDS for data in getattr(bpy.data, kind) if data not in known])


class Copies:
    def __init__(self, meshes: Sequence[Object], names: ExitStack) -> None:
        self._names, self._materials = names, dict[Material | None, Material]()
        self.collection: Collection = bpy.data.collections.new(f"{meshes[0].name} export")
        bpy.context.scene.collection.children.link(self.collection)
        self.of = {original: self._copy(original) for original in meshes}
        for original, copy in self.of.items():
            if original.parent in self.of:
                _reparent(copy, self.of[original.parent])
        for obj in {*self.of.values(), *(own for copy in self.of.values() for own in _carriers(copy))}:
            self.collection.objects.link(obj)

    def mark_wrinkles(self, layout: Layout) -> list[list[dict[str, Any]]]:
        """Give the wrinkled polygons a named material, their own if need be. Returns each sheet's surfaces."""
        return [
            [
                surface
                for number in np.unique(sheet.wrinkled.materials)
                for surface in self._surfaces(layout, layout.materials[number], sheet.is_crowded)
            ]
            for sheet in layout.sheets
        ]

    def _surfaces(self, layout: Layout, original: Material | None, is_crowded: bool) -> Iterator[dict[str, Any]]:
        material = plain = self._material(original)
        if is_crowded:
            material = plain.copy()
            material.name = f"{plain.name} wrinkled"
        for part, polygons in layout.polygons.items():
            mesh, slots = mesh_of(self.of[part]), [n for n, own in enumerate(slot_materials(part)) if own == original]
            numbers = slot_numbers(self.of[part], mesh)
            if not len(own := polygons[np.isin(numbers[polygons], slots)]):
                continue
            if is_crowded:
                numbers[own] = len(mesh.materials)
                mesh.materials.append(material)
                set_materials(mesh, numbers)
            for slot in slots:
                mesh.materials[slot] = plain
            yield {"object": self.of[part].name, "material": material.name, "uv_set": uv_set(part)}

    def _copy(self, original: Object) -> Object:
        copy: Any = original.copy()
        mesh = copy.data = exported_mesh(original)
        copy.hide_viewport = copy.hide_render = copy.show_only_shape_key = False
        for modifier in [own for own in copy.modifiers if own.type != "ARMATURE"]:
            _remove_modifier(copy, modifier)
        set_materials(mesh, slot_numbers(original, mesh))
        if not mesh.materials:
            mesh.materials.append(None)
        for slot, material in zip(copy.material_slots, slot_materials(original)):
            slot.link = "DATA"
            slot.material = self._material(material) if _has_our_group(material) else material
        if mesh.shape_keys:
            mesh.shape_keys.animation_data_clear()
            _flatten_keys(copy)
        self._take_name(copy, original)
        self._take_name(mesh, original.data)
        return copy

    def _material(self, original: Material | None) -> Material:
        """Without our node group, in which an exporter would take the relief for the artist's textures."""
        if original and not _has_our_group(original):
            return original
        if original not in self._materials:
            copy = self._materials[original] = original.copy() if original else flat_material("Skin", (0.8, 0.8, 0.8))
            for group in [node for node in copy.node_tree.nodes if shading.is_ours(node)]:
                _bypass(copy.node_tree, group)
            if original:
                self._take_name(copy, original)
        return self._materials[original]

    def _take_name(self, copy: ID, original: ID) -> None:
        name = original.name
        if not (original.library or original.override_library):
            self._names.callback(setattr, original, "name", name)
            original.name = f"{PREFIX} original"
        copy.name = name


def _remove_modifier(copy: Any, modifier: Any) -> None:
    """With its drivers, of which Blender would complain. Its keyframes stay, since the Action is the original's too."""
    drivers = copy.animation_data.drivers if copy.animation_data else []
    for curve in [own for own in drivers if own.data_path.startswith(modifier.path_from_id())]:
        drivers.remove(curve)
    copy.modifiers.remove(modifier)


def _flatten_keys(copy: Object) -> None:
    """glTF and FBX know no masks, no Relative To and no mute."""
    rest, blocks = basis(copy), mesh_of(copy).shape_keys.key_blocks
    unusual = [block.name for block in key_blocks(copy) if block.vertex_group or block.relative_key != blocks[0]]
    for shape in list(shapes(copy, unusual)):
        points, block = rest.copy(), blocks[shape.name]
        points[shape.moved] += shape.displacements
        block.points.foreach_set("co", points.ravel())
        block.vertex_group, block.relative_key = "", blocks[0]
    for block in key_blocks(copy):
        if block.mute:
            copy.shape_key_remove(block)


def _reparent(obj: Any, parent: Object) -> None:
    kind, inverse = obj.parent_type, obj.matrix_parent_inverse.copy()
    obj.parent = parent
    obj.parent_type, obj.matrix_parent_inverse = kind, inverse


def _carriers(obj: Any) -> Iterator[Object]:
    """Its skeletons, and the empties and skeletons that it or they hang from."""
    for other in filter(None, [obj.parent, *(own.object for own in obj.modifiers if own.type == "ARMATURE")]):
        if other.type in ("ARMATURE", "EMPTY"):
            yield other
        yield from _carriers(other)


def _has_our_group(material: Material | None) -> bool:
    return bool(material and material.node_tree and any(map(shading.is_ours, material.node_tree.nodes)))


def _bypass(tree: Any, group: Any) -> None:
    for name in ("Color", "Normal"):
        source = group.inputs[name]
        for target in [link.to_socket for link in group.outputs[name].links]:
            if source.is_linked:
                tree.links.new(source.links[0].from_socket, target)
            elif target.type == source.type == "RGBA":
                target.default_value = source.default_value
    tree.nodes.remove(group)
