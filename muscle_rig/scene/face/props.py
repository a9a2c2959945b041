"""Collider objects as surfaces."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Depsgraph, Object
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...core.arrays import Floats, Ints
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface
from ..blender.meshes import is_display, mesh_of, triangles, vertices
from ..blender.timeline import has_levels, stand_in, time_of
from ..session import is_main_thread
from .skinning import world_matrix

MAX_TRIANGLES = 500_000
_NEARLY_CLOSED = 0.2  # the share of a surface's area that its openings may have


def prop_objects(objects: Iterable[Object]) -> list[Object]:
    return [obj for obj in objects if obj.type == "MESH" and not is_display(obj)]


def is_misshown(obj: Object, depsgraph: Depsgraph) -> bool:
    """Whether the depsgraph may lack the shape that counts: the viewport's, enabled and without Simplify."""
    is_render = depsgraph.mode == "RENDER"
    may_differ = has_levels(obj) or (is_render and any(m.show_viewport != m.show_render for m in obj.modifiers))
    return not obj.evaluated_get(depsgraph).is_evaluated or (
        may_differ and (is_render or depsgraph.scene.render.use_simplify)
    )


def read_prop_surfaces(objects: Iterable[Object], from_world: Floats, depsgraph: Depsgraph) -> tuple[Surface, ...]:
    """One surface for each mesh object that has polygons."""
    objects, scene = prop_objects(objects), depsgraph.scene
    present = (obj for obj in objects if obj.evaluated_get(depsgraph).is_evaluated or obj.users_scene)
    misshown = [obj for obj in present if is_misshown(obj, depsgraph)] if is_main_thread() else []
    if not misshown:
        return _surfaces(dict.fromkeys(objects, depsgraph), from_world, depsgraph)
    with stand_in(misshown, scene) as at:
        return _surfaces(
            dict.fromkeys(objects, depsgraph) | dict.fromkeys(misshown, at(time_of(scene))), from_world, depsgraph
        )


def _surfaces(shaped_by: dict[Object, Depsgraph], from_world: Floats, placed_by: Depsgraph) -> tuple[Surface, ...]:
    surfaces, count = [], 0
    for obj, depsgraph in shaped_by.items():
        evaluated, placed = obj.evaluated_get(depsgraph), obj.evaluated_get(placed_by)
        if not evaluated.is_evaluated:
            raise RigError(
                f'The collider "{obj.name}" is not in the scene. Put it back, or take it out of the colliders.'
            )
        mesh = mesh_of(evaluated)
        count += len(mesh.loops) - 2 * len(mesh.polygons)
        if count > MAX_TRIANGLES:
            raise RigError(
                f'With "{obj.name}" the colliders have more than {MAX_TRIANGLES:,} triangles, which is the limit. '
                "Use lighter stand-ins."
            )
        matrix = from_world @ world_matrix(placed if placed.is_evaluated else evaluated)
        local = vertices(mesh)
        if not np.isfinite(matrix).all() or not np.isfinite(local).all():
            raise RigError(f'The collider "{obj.name}" has coordinates that are not numbers. Mend or remove it.')
        # Scaling to nothing is how animators hide a prop.
        if len(mesh.polygons) and np.linalg.matrix_rank(matrix[:3, :3]) > 1:
            local, corners = _welded(local, triangles(mesh, matrix))
            surfaces.append(_facing_outward(Surface(transformed(matrix, local), corners)))
    return tuple(surfaces)


def _welded(points: Floats, corners: Ints) -> tuple[Floats, Ints]:
    """Join what an exporter split at seams, keeping the order, and drop loose vertices."""
    _, first, group = np.unique(points, axis=0, return_index=True, return_inverse=True)
    used, renumbered = np.unique(first[group.ravel()][corners], return_inverse=True)
    return points[used], renumbered.reshape(-1, 3)


def _facing_outward(surface: Surface) -> Surface:
    """Turn each closed piece that is inside out. An open sheet keeps the side that the artist gave it."""
    corners = surface.triangles
    edges = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    graph = coo_array((np.ones(corners.size), edges), (len(surface.vertices),) * 2)
    pieces = connected_components(graph, directed=False)[1][corners[:, 0]]

    def total(values: Floats) -> Floats:
        return np.column_stack([np.bincount(pieces, column) for column in values.T])

    vectors, centres = surface.area_vectors(), surface.vertices[corners].mean(axis=1)
    areas = np.linalg.norm(vectors, axis=1, keepdims=True)
    middles = total(centres * areas) / total(areas).clip(1e-300)
    volumes = total((centres - middles[pieces]) * vectors).sum(axis=1)
    closed = np.linalg.norm(total(vectors), axis=1) < _NEARLY_CLOSED * total(areas)[:, 0]
    inside_out = (closed & (volumes < 0))[pieces, None]
    return Surface(surface.vertices, np.where(inside_out, corners[:, ::-1], corners))
