"""A Blender mesh's data as arrays. What is read of an object is of the whole that its Mirror makes."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Mesh, Object
from scipy.sparse import csr_array, diags_array, vstack

from ...core.arrays import Floats, Ints, Sparse
from .mirroring import Reflection, mirror_of, reflections


def mesh_of(part: Object) -> Mesh:
    return cast(Mesh, part.data)


def is_display(obj: Object) -> bool:
    """Whether the add-on made the object."""
    return "muscle_rig_display" in obj


def gather(items: Any, field: str, dtype: type, width: int = 1) -> Floats:
    """One field of a Blender collection, (N,) or (N, width). Fast only if `dtype` is Blender's own."""
    values: Floats = np.empty(len(items) * width, dtype)
    items.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def vertices(mesh: Mesh) -> Floats:
    """(V, 3), float32."""
    if not len(mesh.vertices):
        return np.empty((0, 3), np.float32)
    return gather(cast(Any, mesh.attributes["position"]).data, "vector", np.float32, 3)


def set_vertices(mesh: Mesh, points: Floats) -> None:
    cast(Any, mesh.attributes["position"]).data.foreach_set("vector", np.asarray(points, np.float32).ravel())


def set_triangles(mesh: Mesh, corners: Ints) -> None:
    """For a mesh that has only vertices. corners: (T, 3)."""
    mesh.loops.add(corners.size)
    mesh.polygons.add(len(corners))
    mesh.polygons.foreach_set("loop_start", np.arange(0, corners.size, 3, dtype=np.int32))
    mesh.loops.foreach_set("vertex_index", corners.astype(np.int32).ravel())
    mesh.update(calc_edges=True)


def multires_of(part: Object) -> Any:
    """Also one that is off, since Blender keeps its place for it."""
    return next((modifier for modifier in part.modifiers if modifier.type == "MULTIRES"), None)


def reflections_of(part: Object) -> list[Reflection]:
    return reflections(part, own_basis(part)) if mirror_of(part) else []


def vertex_count(part: Object) -> int:
    return len(basis(part) if mirror_of(part) else mesh_of(part).vertices)


def basis(part: Object) -> Floats:
    """The part with every key at 0, in its local space; (V, 3), float32."""
    points = own_basis(part)
    for reflection in reflections(part, points):
        points = reflection.points(points)
    return points


def own_basis(part: Object) -> Floats:
    """Likewise, without its Mirror."""
    keys = mesh_of(part).shape_keys
    return gather(keys.reference_key.points, "co", np.float32, 3) if keys else vertices(mesh_of(part))


def triangles(mesh: Mesh, matrix: Floats) -> Ints:
    """Blender's own triangulation, (T, 3), wound so that it faces the same way after `matrix`."""
    corners = gather(mesh.loop_triangles, "vertices", np.int32, 3).astype(np.int64)
    return corners[:, ::-1] if np.linalg.det(matrix) < 0 else corners


def part_triangles(part: Object, matrix: Floats) -> Ints:
    corners = triangles(mesh_of(part), matrix)
    for reflection in reflections_of(part):
        corners = np.r_[corners, reflection.images()[corners[:, ::-1]]]
    return corners


def group_weights(part: Object, names: Sequence[str]) -> Sparse:
    """The weights of the named vertex groups, (V, len(names))."""
    if not (mirror := mirror_of(part)):
        return own_weights(part, names)
    every = part.vertex_groups.keys()
    weights, flipped = own_weights(part, every), map(bpy.utils.flip_name, every)
    swapped = [
        every.index(other if other in every and mirror.use_mirror_vertex_groups else own)
        for own, other in zip(every, flipped)
    ]
    for reflection in reflections_of(part):
        images = weights[:, swapped]
        merged = weights + diags_array(reflection.is_merged / 2) @ (images - weights)
        weights = csr_array(vstack([merged, images[np.flatnonzero(~reflection.is_merged)]]))
    return weights[:, [every.index(name) for name in names]]


def own_weights(part: Object, names: Sequence[str]) -> Sparse:
    """Likewise, without its Mirror."""
    mesh = mesh_of(part)
    entries = [(v, item.group, item.weight) for v, vertex in enumerate(mesh.vertices) for item in vertex.groups]
    rows, groups, weights = np.array(entries).reshape(-1, 3).T
    # Imported meshes can hold weights of groups that no longer exist.
    shape = len(mesh.vertices), max(len(part.vertex_groups), int(groups.max(initial=0)) + 1)
    every = csr_array((weights, (rows.astype(int), groups.astype(int))), shape)
    return every[:, [part.vertex_groups[name].index for name in names]]


def has_weights(part: Object) -> bool:
    """Blender ignores vertex-group masks on a mesh none of whose vertices is in any group."""
    return bool(part.vertex_groups) and any(vertex.groups for vertex in mesh_of(part).vertices)


def new_keyed_object(
    name: str, points: Floats, polygons: Sequence[Sequence[int]], keys: Mapping[str, Floats]
) -> Object:
    """A smooth mesh that is in no scene. keys: displacements, (V, 3); their values start at 0."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], polygons)
    mesh.shade_smooth()
    obj = bpy.data.objects.new(name, mesh)
    if keys:
        obj.shape_key_add(name="Basis")
    for key_name, displacement in keys.items():
        key = obj.shape_key_add(name=key_name, from_mix=False)
        key.data.foreach_set("co", (points + displacement).ravel())
        key.value = 0.0
    return obj
