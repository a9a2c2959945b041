"""Calibrate: place the head, bind the curves to the skin, and solve light and albedo."""

import bpy
from bpy.types import Object

from ..core.fitting.plates import jobs
from ..core.progress import Steps
from ..scene import roto
from ..scene.head_motion import Head
from ..scene.plate_records import save_calibration
from ..scene.plate_settings import plate_settings
from ..scene.plate_views import camera_to_world, read_frame
from ..scene.plates import Plate, find_footage
from ..scene.rigged import check_rigged, load_rigged
from .base import LongOperator, Runner


class CalibratePlate(LongOperator):
    bl_idname = "muscle_rig.calibrate_plate"
    bl_label = "Calibrate"
    bl_description = "Learn the actor's features, colour and light from this frame. The face's pose must match it"

    @classmethod
    def require(cls, face: Object) -> None:
        require_plate(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, rigged = bpy.context.scene, load_rigged(face)
        plate, settings, survey = Plate(scene), plate_settings(scene), rigged.built.rig.survey
        head = None if settings.head == "KEEP" else Head(rigged, settings.head_control)
        pose = rigged.pose(bpy.context.evaluated_depsgraph_get(), with_props=False)
        calibration = yield from run(jobs.calibrate_plate, survey, pose, read_frame(plate, rigged), head is not None)
        if head:
            head.place(camera_to_world(plate, rigged) @ calibration.view.head)
        save_calibration(scene.camera.data, rigged, calibration)
        self.report({"INFO"}, f"Calibrated on frame {calibration.frame}.")


def require_plate(face: Object) -> None:
    scene = bpy.context.scene
    find_footage(scene)
    roto.check_editable(scene.camera.data)
    check_rigged(face)
