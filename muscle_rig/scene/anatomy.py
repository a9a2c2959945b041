"""The anatomy in the viewport, and the muscles' activations at the current frame."""

import threading
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ..core.anatomy_view import AnatomyView
from ..core.arrays import Floats
from ..core.errors import RigError
from ..core.geometry.surface import Surface
from . import colours, storage
from .helpers import add_helper, helpers, remove_helpers
from .meshes import mesh_of
from .rigged import Rigged, load_morphs, load_rigged, properties
from .settings import unpainted_settings

_KIND = "anatomy"
_COLOURS = {"Cranium": (0.8, 0.76, 0.62), "Jaw": (0.8, 0.72, 0.55), "Flesh": (0.85, 0.55, 0.4)}
_RELAXED_TO_ACTIVE = np.array([(0.25, 0.03, 0.04), (0.9, 0.06, 0.03), (1.0, 0.85, 0.1)])

_views: dict[int, tuple[tuple[str, ...], AnatomyView]] = {}  # by the face's session_uid, with the stores' content ids
_activations: dict[int, dict[str, float]] = {}  # likewise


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
    _activations.pop(face.session_uid, None)
    objects = [obj for obj in helpers(face, _KIND) if not obj.library]
    if not objects:
        return
    try:
        rigged = load_rigged(face)
        view, pose = _view(rigged), rigged.pose(depsgraph, with_props=False)
    except RigError:
        return  # the panel says why
    placement = np.linalg.solve(np.array(face.evaluated_get(depsgraph).matrix_world), rigged.to_world(depsgraph))
    posed = view.posed(pose)
    for obj in objects:
        mesh: Any = mesh_of(obj)
        points = posed.get(obj.get("surface", ""))
        if points is None or len(points) != len(mesh.vertices) or mesh.is_editmode:
            continue
        if mesh.users > 1:  # shared with a duplicate, which has its own pose
            mesh = obj.data = mesh.copy()
        obj.matrix_parent_inverse = Matrix(placement.tolist())
        mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
        if obj["surface"] == "Muscles":
            levels = view.activations(pose, unpainted_settings(face))[view.muscle_of_vertex]
            _colour(mesh, levels, view.surfaces["Muscles"])
        mesh.update()


def activation(face: Object, muscle: str) -> float:
    """As of the last evaluation; 0 if the rig cannot be read."""
    key = face.session_uid
    if key not in _activations and threading.current_thread() is threading.main_thread():
        try:
            rigged = load_rigged(face.original)
            pose = rigged.pose(bpy.context.view_layer.depsgraph, with_props=False)
            levels = _view(rigged).activations(pose, unpainted_settings(face))
            _activations[key] = dict(zip(rigged.built.rig.muscles.names, levels.clip(0, 1).tolist()))
        except RigError:
            _activations[key] = {}
    return _activations.get(key, {}).get(muscle, 0.0)


def forget() -> None:
    _views.clear()
    _activations.clear()


def _view(rigged: Rigged) -> AnatomyView:
    face, data = rigged.face, properties(rigged.face)
    contents = tuple(storage.content_id(mesh) for mesh in (data.stored_rig, data.stored_morphs) if mesh)
    if face.session_uid not in _views or _views[face.session_uid][0] != contents:
        _views[face.session_uid] = contents, AnatomyView(rigged.built.rig, load_morphs(face))
    return _views[face.session_uid][1]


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
