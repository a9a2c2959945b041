"""Let the artist correct the feature points."""

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Context, Object

from ..core.errors import RigError
from ..core.progress import Steps
from ..scene import feature_handles
from ..scene.corrections import choose_parts
from ..scene.faces import read_face
from ..scene.helpers import hand_over_active
from ..scene.meshes import transformed
from .base import FaceOperator, LongOperator, Runner
from .check_face import require_local, surveyed


class EditFeaturePoints(LongOperator):
    bl_idname = "muscle_rig.edit_feature_points"
    bl_label = "Edit Feature Points"
    bl_description = "Show the 28 feature points as empties. Move those that are wrong, and Build again"

    show: BoolProperty(name="Show", default=True, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, face: Object) -> None:
        require_local(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        if not self.show:
            hand_over_active(face)
            feature_handles.hide(face)
            return
        try:
            parts, binding, _, survey, _ = yield from surveyed(face, run)
            points = transformed(np.linalg.inv(survey.to_canonical), survey.features.positions)
        except RigError:
            parts = choose_parts(face)  # raises again if the mesh cannot be read at all
            binding = read_face(parts)[1]
            points = feature_handles.rough_points(face, binding)
            self.report({"WARNING"}, "No face was found. Move the points to the corners of the eyes and mouth first.")
        feature_handles.show(parts, binding, points, bpy.context.evaluated_depsgraph_get())


class ResetFeaturePoints(FaceOperator):
    bl_idname = "muscle_rig.reset_feature_points"
    bl_label = "Reset Feature Points"
    bl_description = "Forget the points that you moved, so that Build finds them unaided"

    @classmethod
    def require(cls, face: Object) -> None:
        require_local(face)
        if not feature_handles.handles(face):
            raise RigError("No feature point has been edited.")

    def apply(self, context: Context, face: Object) -> None:
        hand_over_active(face)
        feature_handles.remove(face)
