"""The anatomy in the viewport, and the muscles' activations at the current frame."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.anatomy import template_file
from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.geometry.surface import Surface
from ...core.overlays.anatomy_view import AnatomyView
from ...core.overlays.atlas import Atlas
from ...core.overlays.models import Model, Substance
from ...core.overlays.sheets import reshaped
from ..blender import colours, storage
from ..blender.helpers import add_helper, helpers, placed_mesh, remove_helpers
from ..blender.meshes import set_triangles, set_vertices
from ..rig.rigged import Rigged, content_ids, load_morphs, load_rigged, properties
from ..rig.settings import unpainted_settings
from ..session import is_main_thread, session

_KIND = "anatomy"
_MADE_WITH = "vertices_when_made"
_FLESH, _GROOVE = (0.85, 0.55, 0.4), (0.04, 0, 0)
_GLOSS = 0.3  # a roughness
_RELAXED_TO_ACTIVE = np.array([(0.43, 0.035, 0.028), (0.95, 0.16, 0.03), (1.0, 0.85, 0.1)])
_OPEN_TO_HOLLOW = np.array([(0.7, 0.61, 0.45), (0.08, 0.05, 0.03)])
_COLOURS = {  # in the order of their numbers
    Substance.TENDON: (0.74, 0.68, 0.62),
    Substance.TOOTH: (0.82, 0.79, 0.68),
    Substance.EYE_WHITE: (0.78, 0.76, 0.72),
    Substance.IRIS: (0.07, 0.13, 0.17),
    Substance.PUPIL: (0.003, 0.003, 0.003),
}


def is_shown(face: Object) -> bool:
    return bool(helpers(face, _KIND))


def show(face: Object, depsgraph: Depsgraph) -> None:
    rigged = load_rigged(face)
    view = _view(rigged)
    rigged.pose(depsgraph, with_props=False)  # to refuse before anything changes
    hide(face)
    for name in view.surfaces:
        obj = add_helper(face, name, _KIND, _mesh(name, view))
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
        levels = view.activations(pose, unpainted_settings(rigged))
    except RigError:
        return  # the panel says why
    posed = view.posed(pose, levels)
    for obj in objects:
        if (name := obj.get("surface")) not in view.surfaces:
            continue
        _renew(obj, view)
        mesh = placed_mesh(obj, to_world, depsgraph)
        if not mesh or name not in posed or len(posed[name]) != len(mesh.vertices):
            continue
        set_vertices(mesh, posed[name])
        if name == "Muscles":
            _show_activations(mesh, levels, view.atlas)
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
    edits = properties(face).template

    def make() -> AnatomyView:
        return AnatomyView(rig, load_morphs(face), reshaped(template_file.from_text(edits, face.name)) if edits else ())

    return session.of(face).remember("anatomy", make, (content_ids(face), edits))


def _renew(obj: Object, view: AnatomyView) -> None:
    """Replace a mesh that another version of the add-on made. One that the artist has edited stays."""
    name = obj["surface"]
    count = len(view.surfaces[name].vertices)
    if obj.data.get(_MADE_WITH) == count or name == "Flesh":
        return
    if is_main_thread() and not (obj.library or obj.override_library or obj.data.is_editmode):
        old, obj.data = obj.data, _mesh(name, view)
        storage.release(old)


def _mesh(name: str, view: AnatomyView) -> Mesh:
    mesh = _smooth_mesh(name, view.surfaces[name])
    mesh[_MADE_WITH] = len(mesh.vertices)
    if name == "Flesh":
        mesh.materials.append(colours.flat_material(".Muscle Rig Flesh", _FLESH))
        return mesh
    model = view.atlas.models[name]
    colours.add_ramp(mesh, _RELAXED_TO_ACTIVE if name == "Muscles" else _OPEN_TO_HOLLOW)
    for substance, colour in _COLOURS.items():
        mesh.materials.append(colours.flat_material(f".Muscle Rig {substance.name.lower()}", colour, _GLOSS))
    # Solid shading shows only a polygon's material; renders blend smoothly, by attributes.
    storage.add_attribute(mesh, "darkness", model.darkness.astype(float))
    if name == "Muscles":
        storage.add_attribute(mesh, "paleness", model.paleness.astype(float))
        storage.add_attribute(mesh, "activation", np.zeros(len(mesh.vertices)))
        grain = {"paleness": _COLOURS[Substance.TENDON], "darkness": _GROOVE}
        for material in mesh.materials[: colours.SHADES + 1]:
            colours.tint(material, material.diffuse_color, grain)
    else:
        for material in mesh.materials[: colours.SHADES]:
            colours.tint(material, tuple(_OPEN_TO_HOLLOW[0]), {"darkness": _OPEN_TO_HOLLOW[1]})
        _shade(mesh, model, model.darkness[model.surface.triangles].mean(axis=1))
    return mesh


def _smooth_mesh(name: str, surface: Surface) -> Mesh:
    """As `from_pydata`, without a Python object for each number."""
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(surface.vertices))
    set_vertices(mesh, surface.vertices)
    set_triangles(mesh, surface.triangles)
    return mesh


def _show_activations(mesh: Any, activations: Floats, atlas: Atlas) -> None:
    model, levels = atlas.models["Muscles"], np.r_[activations, 0].astype(np.float32)[atlas.muscle_of_vertex]
    mesh.attributes["activation"].data.foreach_set("value", levels)
    _shade(mesh, model, levels[model.surface.triangles[:, 0]])


def _shade(mesh: Mesh, model: Model, levels: Floats) -> None:
    """Bone and muscle go by the ramp; the materials of the other substances come after it."""
    after = model.substances - min(_COLOURS)
    colours.set_materials(mesh, np.where(after < 0, colours.shades(levels), colours.SHADES + after))
