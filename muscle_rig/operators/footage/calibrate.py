"""Calibrate: place the head, bind the curves to the skin, and solve light and albedo."""

from contextlib import suppress

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.fitting.footage import jobs
from ...core.fitting.footage.focal_length import turned_frames, zoomed
from ...core.fitting.footage.frame import Frame
from ...core.fitting.footage.neutral import Neutral
from ...core.progress import Steps
from ...core.worker.process import Runner
from ...scene.controls.control_rig import ControlRig
from ...scene.controls.head_motion import Head
from ...scene.footage.controls import fittable_controls
from ...scene.footage.mismatches import mismatches
from ...scene.footage.neck import Neck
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
    bl_description = (
        "Learn the actor's features, colour and light. Pose the face to match this frame, "
        "or leave it at rest to have a neutral frame found"
    )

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
        posed = survey.face.posed(rigged.pose(bpy.context.evaluated_depsgraph_get(), with_props=False))
        frame = current = read_frame(plate, rigged)
        notes, warnings, zoom = [], list(mismatches(plate)), 1.0
        neutral = Neutral(survey, plate.clip() | {current.number: current.curves})
        if neutral.is_at_rest(posed):
            frame = _first_readable(neutral.better_than(current.number), plate, rigged) or current
            posed = neutral.estimated(posed, frame.number)
            if frame is not current:
                notes.append(f"Frame {current.number} is not neutral; to use it, pose the face to match.")
            if neutral.parting(frame.number):
                warnings.append(
                    "The lips meet in no frame, so the neutral was estimated. "
                    "Give curves to a neutral frame, or pose the face to match this one, and calibrate again."
                )
        if self.estimate_lens:
            zoom = yield from _estimated_zoom(plate, rigged, head, posed, frame, run)
        calibration = yield from run(jobs.calibrate_plate, survey, posed, zoomed(frame, zoom), head is not None)
        if head:
            is_there = frame is current or settings.head == "STILL"
            seen = calibration.view.head if is_there else calibration.head_in(zoomed(current, zoom), posed)
            if (turn := _line_up(plate, rigged, head, seen)) is not None:
                calibration = calibration.turned_with(turn)
                notes.append(f'Moved the camera "{scene.camera.name}" to the head, so the character stays in place.')
            if calibration.is_turn_doubtful:
                degrees = np.degrees(np.hypot(*calibration.view.turn))
                warnings.append(
                    f"The head's turn is doubtful; it was taken as {degrees:.0f}°. "
                    "Calibrate where the actor faces the camera, or line the head up and set Head to My Track."
                )
        if self.estimate_lens:
            scene.camera.data.lens *= zoom
            notes.append(f"Set the focal length to {scene.camera.data.lens:.0f} mm.")
        save_calibration(scene.camera.data, rigged, calibration)
        self.tell(" ".join([f"Calibrated on frame {calibration.frame}.", *notes]), warnings)


def _first_readable(numbers: list[int], plate: Plate, rigged: Rigged) -> Frame | None:
    scene = plate.scene
    if plate_settings(scene).head == "KEEP":  # the artist's track may cover no others
        numbers = [number for number in numbers if scene.frame_start <= number <= scene.frame_end]
    for number in numbers:
        with session.unwatched(), ControlRig(rigged).borrowed(), suppress(RigError):
            scene.frame_set(number)
            return read_frame(plate, rigged)
    return None


def _line_up(plate: Plate, rigged: Rigged, head: Head, seen: Floats) -> Floats | None:
    """So that the camera sees the head like this, as in `View`. Returns the camera's rotation, if that was moved."""
    camera, now = plate.scene.camera, rigged.to_world(bpy.context.evaluated_depsgraph_get())
    wanted = camera_to_world(plate, rigged) @ seen
    if not Neck(head, now).moves_camera(wanted, camera):
        head.place(wanted)
        return None
    motion = now @ np.linalg.inv(wanted)
    camera.matrix_world = Matrix(motion) @ camera.matrix_world
    bpy.context.view_layer.update()
    return motion[:3, :3]


def _estimated_zoom(
    plate: Plate, rigged: Rigged, head: Head | None, posed: Floats, frame: Frame, run: Runner
) -> Steps[float]:
    scene = plate.scene
    if plate_settings(scene).head != "SOLVE":
        raise RigError("The lens is estimated from the head's turns. Set Head to Solve, or set the lens by hand.")
    control_rig, others = fittable_controls(rigged, head), []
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
                jobs.estimate_lens, survey, posed, frame, others, controls, control_rig.pose, control_rig.derivatives
            )
        )
