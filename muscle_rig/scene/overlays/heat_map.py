"""A copy of the skin, coloured by what the plain keys get wrong or by the correction. It follows the pose."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.anatomy.rig import Rig
from ...core.arrays import Floats, Ints
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.face.survey import Role
from ...core.overlays.inspection import Inspector
from ..blender import colours
from ..blender.gradients import add_gradient
from ..blender.helpers import add_helper, helpers, placed_mesh, remove_helpers
from ..blender.meshes import set_vertices
from ..playback import frame_store, live_offsets, staleness
from ..playback.player import CURRENT
from ..rig.rigged import Rigged, content_ids, load_morphs, load_rigged
from ..rig.settings import unpainted_settings
from ..session import session


class Scale(NamedTuple):
    low: float
    high: float
    colours: Floats
    legend: str


_LOSS_TO_GAIN = np.array([(0.02, 0.1, 0.8), (0.6, 0.6, 0.6), (0.85, 0.03, 0.02)])
SCALES = {
    "VOLUME": Scale(-0.4, 0.4, _LOSS_TO_GAIN, "The plain keys lose (blue) or add (red) up to 40% of the volume."),
    "CONTACT": Scale(0, 2, colours.COLD_TO_HOT, "Where the plain keys overlap. Red is 2 mm."),
    "CORRECTION": Scale(0, 3, colours.COLD_TO_HOT, "How far the simulation moves the skin. Red is 3 mm."),
}
_KIND = "heat map"


def shown(face: Object) -> str:
    """One of SCALES, or NONE."""
    return next((obj.get("measure") for obj in helpers(face, _KIND) if obj.get("measure") in SCALES), "NONE")


def show(face: Object, measure: str, depsgraph: Depsgraph) -> None:
    rigged = load_rigged(face)
    rig = rigged.built.rig
    _measured(rigged, measure, rigged.pose(depsgraph), depsgraph)  # to refuse before anything changes
    hide(face)
    mesh = bpy.data.meshes.new("Heat Map")
    mesh.from_pydata(rig.survey.face.neutral[rig.moved].tolist(), [], _triangles(rig).tolist(), shade_flat=False)
    mesh.attributes.new("value", "FLOAT", "POINT")
    obj = add_helper(face, "Heat Map", _KIND, mesh)
    obj["measure"] = measure
    add_gradient(obj, "value", *SCALES[measure][:3])
    obj.show_in_front = obj.hide_render = obj.hide_select = True
    follow(face, depsgraph)


def hide(face: Object) -> None:
    remove_helpers(face, _KIND)


def follow(face: Object, depsgraph: Depsgraph) -> None:
    if (measure := shown(face)) == "NONE" or depsgraph.mode != "VIEWPORT":
        return
    obj = helpers(face, _KIND)[0]
    try:
        rigged = load_rigged(face)
        rig, pose = rigged.built.rig, rigged.pose(depsgraph)
        values, to_world = _measured(rigged, measure, pose, depsgraph), rigged.to_world(depsgraph)
    except RigError:
        return  # the panel says why
    if len(obj.data.vertices) != len(values) or not (mesh := placed_mesh(obj, to_world, depsgraph)):
        return
    set_vertices(mesh, rig.survey.face.posed(pose)[rig.moved])
    mesh.attributes["value"].data.foreach_set("value", values.astype(np.float32))
    if not obj.modifiers:  # an older file's map has a few materials, and nothing that chooses them
        low, high, *_ = SCALES[measure]
        colours.set_materials(mesh, colours.shades((values[_triangles(rig)].mean(axis=1) - low) / (high - low)))
    mesh.update()


def _measured(rigged: Rigged, measure: str, pose: Pose, depsgraph: Depsgraph) -> Floats:
    """At each of `rig.moved`."""
    if measure != "CORRECTION":
        inspector = _inspector(rigged)
        return inspector.volume_changes(pose) if measure == "VOLUME" else inspector.overlaps(pose)
    face, frame, rig = rigged.face, depsgraph.scene.frame_current, rigged.built.rig
    is_stored = staleness.state_at(face, frame) == CURRENT
    offsets = frame_store.offsets_at(face, frame) if is_stored else live_offsets.read(face)
    if offsets is None:
        return np.zeros(len(rig.moved))
    return np.linalg.norm(frame_store.canonical_offsets(rigged, [offsets])[0], axis=1)


def _inspector(rigged: Rigged) -> Inspector:
    face, rig, settings = rigged.face, rigged.built.rig, unpainted_settings(rigged)
    if (morphs := load_morphs(face)) is None:
        raise RigError("The keys have not been carried into the flesh yet. Press Precompute first.")
    return session.of(face).remember(
        "inspector", lambda: Inspector(rig, morphs, settings), (content_ids(face), repr(settings))
    )


def _triangles(rig: Rig) -> Ints:
    """The skin's, numbered by `rig.moved`."""
    rows = np.full(len(rig.survey.roles), -1)
    rows[rig.moved] = np.where(rig.survey.roles[rig.moved] == Role.SKIN, np.arange(len(rig.moved)), -1)
    triangles = rows[rig.survey.face.triangles]
    return triangles[triangles.min(axis=1) >= 0]
