"""The UVs and tangents that Blender's exporters will write, and which polygons have wrinkles."""

from dataclasses import dataclass, fields

import bpy
import bmesh
import numpy as np
from bpy.types import Material, Mesh, Object

from ...core.arrays import Bools, Ints
from ...core.engine.unwrapping import WITHOUT_WRINKLES, Sheet, Unwrapped, lay_out
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import unit
from ..blender.meshes import gather, mesh_of, vertices
from ..rig.rigged import Rigged


@dataclass(frozen=True)
class Layout:
    sheets: list[Sheet]
    materials: list[Material | None]  # by the numbers that the sheets use
    polygons: dict[Object, Ints]  # those of each part's `exported_mesh` that have wrinkles


def exported_mesh(part: Object) -> Mesh:
    """A copy that can have tangents: for the UV map that renders use, and with no polygon of over four corners."""
    mesh = mesh_of(part).copy()
    if (gather(mesh.polygons, "loop_total", np.int32) > 4).any():
        edited = bmesh.new()
        edited.from_mesh(mesh)
        bmesh.ops.triangulate(edited, faces=[face for face in edited.faces if len(face.verts) > 4])
        edited.to_mesh(mesh)
        edited.free()
    if mesh.uv_layers:
        mesh.uv_layers.active_index = uv_set(part)
    return mesh


def uv_set(part: Object) -> int:
    return next((number for number, layer in enumerate(mesh_of(part).uv_layers) if layer.active_render), 0)


def slot_materials(part: Object) -> list[Material | None]:
    return [slot.material for slot in part.material_slots] or [None]


def slot_numbers(part: Object, mesh: Mesh) -> Ints:
    """Of the polygons. Blender shows the last slot for a number beyond it."""
    return gather(mesh.polygons, "material_index", np.int32).clip(0, len(slot_materials(part)) - 1)


def read_layout(rigged: Rigged, has_lines: Bools, is_skin: Bools) -> Layout:
    """Both are for the surveyed face's vertices. Raises a `RigError` if the UVs cannot hold the wrinkles."""
    materials = list(dict.fromkeys(material for part in rigged.parts for material in slot_materials(part)))
    pieces, flags, polygons = [], [], {}
    for number, part in enumerate(rigged.parts):
        if not (mesh_of(part).uv_layers and mesh_of(part).polygons):
            if has_lines[
                rigged.built.rig.survey.welded[slice(*rigged.built.binding.starts[number : number + 2])]
            ].any():
                raise RigError(f'"{part.name}" has no UVs to hold its wrinkles. Unwrap it, {WITHOUT_WRINKLES}.')
            continue
        mesh = exported_mesh(part)
        try:
            owners = gather(mesh.loop_triangles, "polygon_index", np.int32)
            slots = np.array([materials.index(material) for material in slot_materials(part)])
            pieces.append(_unwrapped(rigged, number, mesh, slots[slot_numbers(part, mesh)[owners]]))
        finally:
            bpy.data.meshes.remove(mesh)
        corners = pieces[-1].vertices
        flags.append(has_lines[corners].any(axis=1) & is_skin[corners].all(axis=1))
        polygons[part] = np.unique(owners[flags[-1]])
    whole = Unwrapped(*(np.concatenate([getattr(piece, own.name) for piece in pieces]) for own in fields(Unwrapped)))
    return Layout(lay_out(whole, np.concatenate(flags), rigged.face.name), materials, polygons)


def _unwrapped(rigged: Rigged, number: int, mesh: Mesh, materials: Ints) -> Unwrapped:
    mesh.calc_tangents()
    to_canonical = np.linalg.inv(rigged.from_canonical()[number])
    corners, loops = (gather(mesh.loop_triangles, name, np.int32, 3) for name in ("vertices", "loops"))
    frames = np.stack([gather(mesh.loops, name, np.float32, 3) for name in ("tangent", "bitangent", "normal")], axis=1)
    frames[:, :2] = frames[:, :2] @ to_canonical[:3, :3].T
    frames[:, 2] = frames[:, 2] @ np.linalg.inv(to_canonical[:3, :3])
    return Unwrapped(
        rigged.built.rig.survey.welded[rigged.built.binding.starts[number] + corners],
        transformed(to_canonical, vertices(mesh))[corners],
        gather(mesh.uv_layers.active.uv, "vector", np.float32, 2)[loops].astype(float),
        unit(frames)[loops],
        materials,
    )
