"""The anatomy in the viewport, and the muscles' activations at the current frame."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.geometry.surface import Surface
from ...core.overlays.anatomy_view import AnatomyView
from ..blender import colours
from ..blender.helpers import add_helper, helpers, placed_mesh, remove_helpers
from ..blender.meshes import set_vertices
from ..rig.rigged import Rigged, content_ids, load_morphs, load_rigged
from ..rig.settings import unpainted_settings
from ..session import is_main_thread, session

_KIND = "anatomy"
_COLOURS = {"Cranium": (0.8, 0.76, 0.62), "Jaw": (0.8, 0.72, 0.55), "Flesh": (0.85, 0.55, 0.4)}
_RELAXED_TO_ACTIVE = np.array([(0.25, 0.03, 0.04), (0.9, 0.06, 0.03), (1.0, 0.85, 0.1)])


def is_shown(face: Object) -> bool:
    return bool(helpers(face, _KIND))


def show(face: Object, depsgraph: Depsgraph) -> None:
    rigged = load_rigged(face)
    view = _view(rigged)
    rigged.pose(depsgraph, with_props=False)  # to refuse before anything changes
    hide(face)
    for name, surface in view.surfaces.items():
        obj = add_helper(face, name, _KIND, _mesh(name, surface))
        obj["surface"] = name
        obj.show_in_front = name != "Flesh"
        obj.display_type = "WIRE" if name == "Flesh" else "TEXTURED"
        obj.hide_render = name == "Flesh"  # it would cover the rest
        obj.hide_set(name == "Flesh")
    follow(face, depsgraph)


def hide(face: Object) -> None:
    remove_helpers(face, _KIND)


def follow(face: Object, depsgraph: Depsgraph) -> None:
    """The pose or the settings may have changed."""
    session.of(face).forget("activations")
    if not (objects := helpers(face, _KIND)):
        return
    try:
        rigged = load_rigged(face)
        view, pose, to_world = _view(rigged), rigged.pose(depsgraph, with_props=False), rigged.to_world(depsgraph)
    except RigError:
        return  # the panel says why
    posed = view.posed(pose)
    for obj in objects:
        points = posed.get(obj.get("surface", ""))
        if (
            points is None
            or len(points) != len(obj.data.vertices)
            or not (mesh := placed_mesh(obj, to_world, depsgraph))
        ):
            continue
        set_vertices(mesh, points)
        if obj["surface"] == "Muscles":
            levels = view.activations(pose, unpainted_settings(rigged))[view.muscle_of_vertex]
            _colour(mesh, levels, view.surfaces["Muscles"])
        mesh.update()


def activation(face: Object, muscle: str) -> float:
    """As of the last evaluation; 0 if the rig cannot be read."""
    # Blender also asks while it compares a library override with its original, when nothing may be evaluated yet.
    depsgraph = bpy.context.view_layer and bpy.context.view_layer.depsgraph

    def read() -> dict[str, float]:
        try:
            rigged = load_rigged(face.original)
            levels = _view(rigged).activations(rigged.pose(depsgraph, with_props=False), unpainted_settings(rigged))
        except RigError:
            return {}
        return dict(zip(rigged.built.rig.muscles.names, levels.tolist()))

    return session.of(face).remember("activations", read).get(muscle, 0.0) if depsgraph and is_main_thread() else 0.0


def _view(rigged: Rigged) -> AnatomyView:
    face, rig = rigged.face, rigged.built.rig
    return session.of(face).remember("anatomy", lambda: AnatomyView(rig, load_morphs(face)), content_ids(face))


def _mesh(name: str, surface: Surface) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(surface.vertices.tolist(), [], surface.triangles.tolist(), shade_flat=False)
    if name == "Muscles":
        mesh.attributes.new("activation", "FLOAT", "POINT")
        colours.add_ramp(mesh, _RELAXED_TO_ACTIVE)
    else:
        mesh.materials.append(colours.flat_material(f".Muscle Rig {name}", _COLOURS[name]))
    return mesh


def _colour(mesh: Any, levels: Floats, surface: Surface) -> None:
    mesh.attributes["activation"].data.foreach_set("value", levels.clip(0, 1).astype(np.float32))
    colours.shade(mesh, levels[surface.triangles[:, 0]])
