"""Let the artist correct the feature points."""

from pathlib import Path

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ...core.errors import RigError
from ...core.face.feature_points import NAMES, opposite
from ...core.geometry.alignment import transformed
from ...core.progress import Progress, Steps, within
from ...core.transfer.point_file import read_points, write_points
from ...core.transfer.transferring import find_feature_points
from ...core.worker.process import Runner
from ...scene.blender.helpers import hand_over_active
from ...scene.face import feature_handles
from ...scene.face.reading import read_face
from ...scene.face.shape_keys import key_blocks
from ...scene.face.skinning import deformer
from ...scene.rig.corrections import choose_parts
from ...scene.rig.precomputing import surveyed
from ...scene.transfer.properties import model_argument, source_argument
from ...scene.transfer.target import chosen_source, divide_parts, read_target, surveyed_source
from ..base import FaceOperator, LongOperator
from .base import PointsOperator


class EditFeaturePoints(LongOperator):
    bl_idname = "muscle_rig.edit_feature_points"
    bl_label = "Edit Feature Points"
    bl_description = "Show the 28 feature points as empties. Move those that are wrong, and Build or Transfer again"

    show: BoolProperty(name="Show", description="Off to hide them", default=True, options={"SKIP_SAVE"})
    source: source_argument()
    model_path: model_argument()

    needs_local = True

    def work(self, face: Object, run: Runner) -> Steps[None]:
        if not self.show:
            hand_over_active(face)
            feature_handles.hide(face)
            return
        if self.source or not (key_blocks(face) or deformer(face)):
            yield from self._as_transfer_would(face, run)
            return
        try:
            parts, _, binding, survey = yield from surveyed(choose_parts(face), run)
            points = transformed(np.linalg.inv(survey.to_canonical), survey.features.positions)
        except RigError:
            parts = choose_parts(face)  # raises again if the mesh cannot be read at all
            binding = read_face(parts)[1]
            points = feature_handles.rough_points(face, binding.to_face[0])
            self.report({"WARNING"}, "No face was found. Move the points to the corners of the eyes and mouth first.")
        feature_handles.show(parts, binding, points, bpy.context.evaluated_depsgraph_get())

    def _as_transfer_would(self, face: Object, run: Runner) -> Steps[None]:
        """A face without keys is recognised by its likeness to the source."""
        yield Progress(0.0, "Reading the faces")
        with chosen_source(self.source, face) as source:
            own_parts, parts = divide_parts(source, face)
            bare, objects = read_target(parts, self.model_path and bpy.path.abspath(self.model_path))
            giver = yield from within(0, 0.3, surveyed_source(own_parts, run))
        try:
            points = yield from within(0.3, 1, run(find_feature_points, giver.survey, bare))
        except RigError as error:
            points = feature_handles.rough_points(face, objects.to_frame[0])
            self.report({"WARNING"}, str(error))
        feature_handles.show_at(face, transformed(np.linalg.inv(objects.to_frame[0]), points))


class ResetFeaturePoints(FaceOperator):
    bl_idname = "muscle_rig.reset_feature_points"
    bl_label = "Reset Feature Points"
    bl_description = "Forget the points that you moved, so that Build finds them unaided"

    needs_local = True

    @classmethod
    def require(cls, face: Object) -> None:
        if not feature_handles.handles(face):
            raise RigError("No feature point has been edited.")

    def apply(self, context: Context, face: Object) -> None:
        hand_over_active(face)
        feature_handles.remove(face)


class MirrorFeaturePoints(PointsOperator):
    bl_idname = "muscle_rig.mirror_feature_points"
    bl_label = "Mirror Feature Points"
    bl_description = "Copy the selected points to the other side; if none is selected, all that were moved on one side"

    def apply(self, context: Context, face: Object) -> None:
        moved = feature_handles.moved_points(face)
        names = {name for name, handle in feature_handles.handles(face).items() if handle.select_get()} or set(moved)
        if not (names := {name for name in names if opposite(name) not in names}):
            raise RigError("There is nothing to mirror. Select points on one side of the face.")
        feature_handles.mirror(face, names)


class SaveFeaturePoints(PointsOperator, ExportHelper):
    bl_idname = "muscle_rig.save_feature_points"
    bl_label = "Save Feature Points"
    bl_description = "Write the feature points to a JSON file"

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def apply(self, context: Context, face: Object) -> None:
        points = feature_handles.local_points(face) | feature_handles.moved_points(face)
        write_points(Path(bpy.path.abspath(self.filepath)), points)


class LoadFeaturePoints(FaceOperator, ImportHelper):
    bl_idname = "muscle_rig.load_feature_points"
    bl_label = "Load Feature Points"
    bl_description = "Place the feature points as in a file that was saved for this face"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    needs_local = True

    def apply(self, context: Context, face: Object) -> None:
        points = read_points(Path(bpy.path.abspath(self.filepath)))
        feature_handles.show_at(face, points)
        feature_handles.place(face, dict(zip(NAMES, points)))
