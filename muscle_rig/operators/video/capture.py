"""Capture from Video: choose a file, and the face acts it."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Object
from scipy.spatial.transform import Rotation

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps, within
from ...core.video import capturing
from ...core.video.retiming import Performance
from ...core.worker.process import Runner
from ...scene.blender.channels import Channel
from ...scene.blender.keyframes import is_played
from ...scene.blender.timeline import LAST_FRAME, frame_rate
from ...scene.capture import keys as capture_keys
from ...scene.capture.turns import EYES, GazeTurns
from ...scene.controls.actions import check_keyable
from ...scene.controls.dense_curves import check_keyframe_count, replace_curves
from ...scene.preferences import landmark_model
from ...scene.rig.precomputing import found_face
from ...scene.rig.rigged import face_of, properties
from ...scene.sample import acting
from ...scene.video.accompanying import accompany, may_trim
from ...scene.video.keys import expression_keys, key_weights
from ...scene.video.properties import FORMAT, OPTIONS
from ..base import TakeOperator


class CaptureVideo(TakeOperator):
    bl_idname = "muscle_rig.capture_video"
    bl_label = "Capture from Video"
    bl_description = "Keyframe the face from a video of an actor, in a new Action. It needs no camera and no Build"

    filter_glob: StringProperty(
        default="*.mov;*.mp4;*.m4v;*.mkv;*.webm;*.avi;*.mpg;*.mpeg;*.mts;*.3gp;*.gif", options={"HIDDEN"}
    )
    model_path: StringProperty(
        name="Landmark Model",
        description="MediaPipe's face_landmarker.task, if not the usual one",
        options={"SKIP_SAVE"},
    )

    def draw(self, context: Context) -> None:
        if face := face_of(context.view_layer.objects.active):
            for name in OPTIONS:
                self.layout.prop(properties(face).video, name)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, settings = bpy.context.scene, properties(face).video
        fps, model = frame_rate(scene), landmark_model(self.model_path)
        job = capturing.Job(bpy.path.abspath(self.filepath), model, settings.mirror)
        facts = yield from within(0, 0.02, run(capturing.examine, job))
        job = replace(job, quarters=facts.quarters)
        parts, binding, survey = yield from within(0.02, 0.1, found_face(face, run))
        keys = expression_keys(face, parts, binding)
        if not keys:
            raise RigError(f'Every key of "{face.name}" is muted, a corrective, or part of its build. Unmute some.')
        check_keyframe_count(round(facts.duration * fps), len(keys))
        limits = {name: (key.slider_min, key.slider_max) for name, key in keys.items()}
        acted = yield from within(0.1, 0.95, run(capturing.capture, job, survey, limits, settings.strength, fps))
        start = self.first_frame()
        frames = range(start, start + len(acted.weights))
        if frames[-1] > LAST_FRAME:
            raise RigError(f"The video would end after Blender's last frame, {LAST_FRAME:,}. Start it earlier.")

        names = [keys[name].name for name in acted.key_names]
        wanted = key_weights(face, names, acted.weights)
        curves = yield from within(0.95, 1, capture_keys.curves_for(face, wanted))
        if not curves:
            raise capture_keys.undriven(face)
        check_keyable(channel.owner for channel in curves)
        turns, warnings = GazeTurns(parts, binding, survey), list(acted.doubts)
        turned, turns_head = _turned(face, turns, acted, warnings)

        is_trimmed, guessed = may_trim(face), (start + np.flatnonzero(acted.is_guessed)).tolist()
        replace_curves(curves | turned, frames, Path(job.video).stem)
        scene.frame_end = frames[-1] if is_trimmed else max(scene.frame_end, frames[-1])
        now = turns_head * acted.head[np.clip(scene.frame_current - start, 0, len(frames) - 1)]
        to_world = turns.unturned_to_world(Rotation.from_rotvec(now).as_matrix())
        warnings += accompany(face, job.video, facts, to_world, frames, guessed)
        _remember(face, job, frames, fps, start + round(acted.restful * fps), turns_head)
        if guessed:
            warnings.append(f"The face is hidden or turned away, so frames {describe_frames(guessed)} were guessed.")
        warnings += capture_keys.lag_warnings(wanted, frames)
        self.tell(f"Captured frames {frames[0]} to {frames[-1]}, on {len(names)} keys.", warnings)


def _turned(
    face: Object, turns: GazeTurns, acted: Performance, warnings: list[str]
) -> tuple[dict[Channel, Floats], bool]:
    """The curves, and whether they turn the head. What cannot be turned does not stop the expression."""
    controls, video = properties(face).capture, properties(face).video
    try:
        turns_head = video.head and _may_turn_head(face, turns, warnings)
        if turns_head or video.is_turning_head:  # the last capture's turns must not play on
            turns.turn_head(Rotation.from_rotvec(turns_head * acted.head).as_matrix(), controls.head_control)
        gaze = Rotation.from_rotvec(acted.gaze).as_matrix()
        for eye in EYES:
            turns.turn_eye(eye, gaze, controls)
        check_keyable(channel.owner for channel in turns.finished())
    except RigError as error:
        warnings.append(f"The head and the eyes are not turned. {error}")
        return {}, False
    warnings += turns.warnings
    return turns.curves, turns_head


def _may_turn_head(face: Object, turns: GazeTurns, warnings: list[str]) -> bool:
    if turns.is_whole_body():
        warnings.append("The head is not turned: it has no bone, and the whole body would turn with it.")
        return False
    channels = turns.head_channels(properties(face).capture.head_control)
    if not properties(face).video.turned_head and any(
        is_played(own.owner, own.path) and not acting.plays_sample(own.owner) for own in channels
    ):
        warnings.append("The head keeps its own keyframes. For the actor's turns, delete them and capture again.")
        return False
    return True


def _remember(face: Object, job: capturing.Job, frames: range, fps: float, restful: int, turns_head: bool) -> None:
    video = properties(face).video
    video.version, video.owner, video.fps, video.restful_frame = FORMAT.version, face.name, fps, restful
    video.filepath, video.was_mirrored, video.quarters = job.video, job.is_mirrored, job.quarters
    video.frame_start, video.frame_end = video.refine_start, video.refine_end = frames[0], frames[-1]
    video.is_turning_head, video.turned_head = turns_head, turns_head or video.turned_head
