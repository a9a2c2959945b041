"""Refine: fit a captured range again, to the shading and through the simulation."""

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Object

from ...core.errors import RigError
from ...core.fitting.controls import Controls
from ...core.fitting.footage.take import smoothed_runs
from ...core.fitting.footage.tracking import Fitted
from ...core.frame_ranges import describe_frames, runs_of
from ...core.geometry.ramps import smoothstep
from ...core.progress import Steps, within
from ...core.video import refining
from ...core.video.capturing import Job
from ...core.worker.process import Runner
from ...scene.blender.timeline import frame_rate
from ...scene.controls.actions import check_keyable, control_curves, keyframe
from ...scene.footage.controls import fittable_controls
from ...scene.preferences import landmark_model
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.rigged import properties
from ...scene.rig.settings import read_settings
from ...scene.session import session
from ...scene.simulation.installation import install_rig
from ...scene.video.properties import FORMAT
from ...scene.video.timeline import guessed_frames
from ..base import FitOperator, OverFrames

_SMOOTHING, _EASING = 0.06, 0.12  # seconds: over which the changes are averaged, and come in at a range's ends


class RefineVideo(OverFrames, FitOperator):
    bl_idname = "muscle_rig.refine_video"
    bl_label = "Refine"
    bl_description = "Fit these frames to the video's shading, through the simulation. Esc keeps the finished ones"

    model_path: StringProperty(
        name="Landmark Model", description="MediaPipe's face_landmarker.task, if not the usual", options={"SKIP_SAVE"}
    )

    needs_rig = True

    @classmethod
    def require(cls, face: Object) -> None:
        if not properties(face).video.filepath:
            raise RigError(f'"{face.name}" has no capture to refine. Press Capture from Video first.')
        FORMAT.check(properties(face).video.version, face.name)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, video = bpy.context.scene, properties(face).video
        fps, frames = frame_rate(scene), self._frames(face)
        if not np.isclose(fps, video.fps):
            raise RigError(f"The scene's frame rate was {video.fps:.4g} at the capture. Set it back, or capture again.")
        job = Job(bpy.path.abspath(video.filepath), landmark_model(self.model_path), video.was_mirrored, video.quarters)
        rigged, morphs = yield from within(0, 0.02, load_precomputed(face, run))
        control_rig = fittable_controls(rigged, None)
        check_keyable(channel.owner for control in control_rig.controls for channel in control.channels)
        captured: dict[int, Controls] = {}
        fitted: dict[int, Fitted] = {}

        def fetch(frame: int) -> Controls:
            scene.frame_set(frame)
            captured[frame] = control_rig.read()
            return captured[frame]

        times = {frame: (frame - video.frame_start) / fps for frame in frames}
        restful = video.restful_frame, (video.restful_frame - video.frame_start) / fps
        model, calls = (rigged.built.rig, morphs, read_settings(rigged)), (control_rig.pose, control_rig.derivatives)
        with session.unwatched(), control_rig.borrowed():
            steps = run(refining.refine, *model, job, times, restful, fetch, *calls, fitted.__setitem__)
            is_whole = yield from self.keeping(fitted, within(0.02, 0.9, steps))
            # A held value has keyframes at its ends only, so the frames next to the changes are pinned.
            pinned = {f: fetch(f).values for f in {f + step for f in fitted for step in (-1, 1)} - set(fitted)}
        if not (done := sorted(fitted)):
            raise RigError("No frame could be refined: the face is hidden, or its light changes. Choose other frames.")

        values = _eased(done, captured, fitted, range(video.frame_start, video.frame_end + 1), fps)
        keyframe(
            control_curves(control_rig.controls, np.vstack([values, *pinned.values()])), [*done, *pinned], "refined"
        )
        install_rig(rigged, morphs)
        yield from within(0.9, 1, self.simulate_fitted(rigged, morphs, done, is_whole, run))
        left = [frame for frame in frames if frame not in fitted]
        self.tell(
            f"Refined frames {describe_frames(done)}.",
            [f"Frames {describe_frames(left)} stay as captured."] * bool(left),
        )

    def _frames(self, face: Object) -> list[int]:
        video = properties(face).video
        guessed = guessed_frames(bpy.context.scene, video.owner)
        if frames := [f for f in self.frames() if video.frame_start <= f <= video.frame_end and f not in guessed]:
            return frames
        raise RigError(
            f"The capture covers frames {video.frame_start} to {video.frame_end}. Choose some that were not guessed."
        )


def _eased(
    frames: list[int], captured: dict[int, Controls], fitted: dict[int, Fitted], whole: range, fps: float
) -> np.ndarray:
    """The controls' values, (F, C). Only the changes are smoothed, and they fade where captured frames go on."""
    before, controls = np.array([captured[frame].values for frame in frames]), captured[frames[0]]
    changes, shut = np.array([fitted[f].values for f in frames]) - before, [fitted[f].shut for f in frames]
    changes = smoothed_runs(frames, changes, controls.spans, _SMOOTHING * fps, shut)
    inward = [
        np.minimum(
            np.where(run[0] - 1 in whole, run - run[0], np.inf), np.where(run[-1] + 1 in whole, run[-1] - run, np.inf)
        )
        for run in runs_of(frames)
    ]
    shares = smoothstep(np.concatenate(inward) + 1, 0, _EASING * fps)
    return (before + shares[:, None] * changes).clip(controls.minimum, controls.maximum)
