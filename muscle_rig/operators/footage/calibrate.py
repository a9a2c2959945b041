"""Calibrate: place the head, bind the curves to the skin, and solve light and albedo."""

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Object

from ...core.errors import RigError
from ...core.fitting.footage import jobs
from ...core.fitting.footage.focal_length import turned_frames, zoomed
from ...core.progress import Steps
from ...core.worker.process import Runner
from ...scene.controls.head_motion import Head
from ...scene.footage.controls import fittable_controls
from ...scene.footage.plate import Plate
from ...scene.footage.properties import plate_settings
from ...scene.footage.records import save_calibration
from ...scene.footage.views import camera_to_world, read_frame
from ...scene.rig.rigged import Rigged, load_rigged
from ...scene.session import session
from ..base import LongOperator
from .base import require_plate


class CalibratePlate(LongOperator):
    bl_idname = "muscle_rig.calibrate_plate"
    bl_label = "Calibrate"
    bl_description = "Learn the actor's features, colour and light from this frame. The face's pose must match it"

    estimate_lens: BoolProperty(
        name="Estimate Lens",
        description="First set the camera's focal length, from the scene's frames in which the head is turned",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def require(cls, face: Object) -> None:
        require_plate(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, rigged = bpy.context.scene, load_rigged(face)
        plate, settings, survey = Plate(scene), plate_settings(scene), rigged.built.rig.survey
        head = None if settings.head == "KEEP" else Head(rigged, settings.head_control)
        pose = rigged.pose(bpy.context.evaluated_depsgraph_get(), with_props=False)
        frame, zoom = read_frame(plate, rigged), 1.0
        if self.estimate_lens:
            zoom = yield from _estimated_zoom(plate, rigged, head, run)
        calibration = yield from run(jobs.calibrate_plate, survey, pose, zoomed(frame, zoom), head is not None)
        if self.estimate_lens:
            scene.camera.data.lens *= zoom
            self.report({"INFO"}, f"Set the focal length to {scene.camera.data.lens:.0f} mm.")
        if head:
            head.place(camera_to_world(plate, rigged) @ calibration.view.head)
        save_calibration(scene.camera.data, rigged, calibration)
        self.report({"INFO"}, f"Calibrated on frame {calibration.frame}.")


def _estimated_zoom(plate: Plate, rigged: Rigged, head: Head | None, run: Runner) -> Steps[float]:
    scene = plate.scene
    if plate_settings(scene).head != "SOLVE":
        raise RigError("The lens is estimated from the head's turns. Set Head to Solve, or set the lens by hand.")
    control_rig, frame, others = fittable_controls(rigged, head), read_frame(plate, rigged), []
    with session.unwatched(), control_rig.borrowed():
        controls = control_rig.read()
        for number in turned_frames({f: plate.curves(f) for f in range(scene.frame_start, scene.frame_end + 1)}):
            scene.frame_set(number)
            others.append(read_frame(plate, rigged))
        if any(not np.allclose(other.view.intrinsics, frame.view.intrinsics) for other in others):
            raise RigError("The camera's lens is animated. Only one that does not zoom can be estimated.")
        survey = rigged.built.rig.survey
        return (
            yield from run(
                jobs.estimate_lens, survey, frame, others, controls, control_rig.pose, control_rig.derivatives
            )
        )
