"""A copy of the skin, coloured by what the plain keys get wrong or by the correction. It follows the pose."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ..core import packing
from ..core.arrays import Floats, Ints
from ..core.errors import RigError
from ..core.face.survey import Role
from ..core.inspection import Inspector
from ..core.physics.settings import Settings
from ..core.pose import Pose
from ..core.rig import Rig
from . import colours, frame_store, live_offsets, staleness, storage
from .helpers import add_helper, helpers, remove_helpers
from .meshes import mesh_of
from .player import CURRENT
from .rigged import Rigged, load_morphs, load_rigged, properties
from .settings import unpainted_settings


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

_inspectors: dict[int, tuple[tuple[str, ...], Inspector]] = {}  # by the face's session_uid, with what each was made of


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
    colours.add_ramp(mesh, SCALES[measure].colours)
    obj = add_helper(face, "Heat Map", _KIND, mesh)
    obj["measure"] = measure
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
        values = _measured(rigged, measure, pose, depsgraph)
    except RigError:
        return  # the panel says why
    if obj.library or len(mesh_of(obj).vertices) != len(values):
        return
    if obj.data.users > 1:  # shared with a duplicate, which has its own pose
        obj.data = obj.data.copy()
    mesh, (low, high, *_) = mesh_of(obj), SCALES[measure]
    placement = np.linalg.solve(np.array(face.evaluated_get(depsgraph).matrix_world), rigged.to_world(depsgraph))
    obj.matrix_parent_inverse = Matrix(placement.tolist())
    points = rig.survey.face.positions(pose.weights, pose.bones)[rig.moved]
    mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
    mesh.attributes["value"].data.foreach_set("value", values.astype(np.float32))
    colours.shade(mesh, (values[_triangles(rig)].mean(axis=1) - low) / (high - low))
    mesh.update()


def forget() -> None:
    _inspectors.clear()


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
    face, data = rigged.face, properties(rigged.face)
    if (morphs := load_morphs(face)) is None:
        raise RigError("The keys have not been carried into the flesh yet. Press Precompute first.")
    settings = unpainted_settings(face)
    made_of = *map(storage.content_id, (data.stored_rig, data.stored_morphs)), packing.fingerprint(settings, Settings)
    if face.session_uid not in _inspectors or _inspectors[face.session_uid][0] != made_of:
        _inspectors[face.session_uid] = made_of, Inspector(rigged.built.rig, morphs, settings)
    return _inspectors[face.session_uid][1]


def _triangles(rig: Rig) -> Ints:
    """The skin's, numbered by `rig.moved`."""
    rows = np.full(len(rig.survey.roles), -1)
    rows[rig.moved] = np.where(rig.survey.roles[rig.moved] == Role.SKIN, np.arange(len(rig.moved)), -1)
    triangles = rows[rig.survey.face.triangles]
    return triangles[triangles.min(axis=1) >= 0]
