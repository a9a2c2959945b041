"""Capture from Video: choose a file, and the face acts it."""

from pathlib import Path
from typing import Any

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
from ...scene.blender.timeline import LAST_FRAME
from ...scene.capture import keys as capture_keys
from ...scene.capture.turns import EYES, GazeTurns
from ...scene.controls.actions import check_keyable
from ...scene.controls.dense_curves import check_keyframe_count, replace_curves
from ...scene.face.shape_keys import key_blocks
from ...scene.face.vetting import no_keys
from ...scene.preferences import landmark_model
from ...scene.rig.precomputing import found_face
from ...scene.rig.rigged import face_of, properties
from ...scene.sample import acting
from ...scene.video import screen, timeline
from ...scene.video.keys import expression_keys, key_weights
from ...scene.video.properties import FORMAT, OPTIONS
from ..base import FileOperator, frame_argument


class CaptureVideo(FileOperator):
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
    frame_start: frame_argument("Start")

    @classmethod
    def require(cls, face: Object) -> None:
        if not key_blocks(face):
            raise no_keys(face)

    def draw(self, context: Context) -> None:
        if face := face_of(context.view_layer.objects.active):
            for name in OPTIONS:
                self.layout.prop(properties(face).video, name)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, settings = bpy.context.scene, properties(face).video
        fps, model = scene.render.fps / scene.render.fps_base, landmark_model(self.model_path)
        job = capturing.Job(bpy.path.abspath(self.filepath), model, settings.mirror)
        facts = yield from within(0, 0.02, run(capturing.examine, job))
        parts, binding, survey = yield from within(0.02, 0.1, found_face(face, run))
        keys = expression_keys(face, parts, binding)
        check_keyframe_count(round(facts.duration * fps), len(keys))
        limits = {name: (key.slider_min, key.slider_max) for name, key in keys.items()}
        acted = yield from within(0.1, 0.95, run(capturing.capture, job, survey, limits, settings.strength, fps))
        start = self.frame_start if self.properties.is_property_set("frame_start") else scene.frame_start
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
        curves |= _turned(face, turns, acted, warnings)

        is_still, to_world = acting.is_still(scene.objects), turns.to_world()
        replace_curves(curves, frames, Path(job.video).stem)
        scene.frame_end = frames[-1] if is_still else max(scene.frame_end, frames[-1])
        self._accompany(face, settings, facts, to_world, frames, warnings)
        settings.filepath, settings.was_mirrored, settings.fps = self.filepath, settings.mirror, fps
        settings.frame_start, settings.frame_end = settings.refine_start, settings.refine_end = frames[0], frames[-1]
        settings.version, settings.restful_frame = FORMAT.version, start + round(acted.restful * fps)
        timeline.mark_guesses(scene, frames, guessed := (start + np.flatnonzero(acted.is_guessed)).tolist())
        if guessed:
            warnings.append(
                f"The face is hidden or turned away at frames {describe_frames(guessed)}, so those were guessed."
            )
        warnings += capture_keys.lag_warnings(wanted, frames)
        self.tell(f"Captured frames {frames[0]} to {frames[-1]}, on {len(names)} keys.", warnings)

    def _accompany(
        self, face: Object, settings: Any, facts: capturing.Facts, to_world: Floats, frames: range, warnings: list[str]
    ) -> None:
        """The sound and the screen take the place of the last capture's."""
        scene = bpy.context.scene
        fps = scene.render.fps / scene.render.fps_base
        for filepath in settings.filepath, self.filepath:
            timeline.remove_sound(scene, filepath)
        delay = facts.sound_start if settings.sound else None
        if delay is not None and not timeline.add_sound(scene, self.filepath, frames[0] + round(delay * fps)):
            warnings.append("Blender cannot play the video's sound. Convert it to WAV, and add it as a strip.")
        screen.remove_screen(settings.screen_object)
        if settings.screen:
            settings.screen_object = screen.add_screen(
                face, self.filepath, facts, settings.mirror, to_world, frames, fps
            )
            if settings.screen_object is None:
                warnings.append("Blender cannot play the video, so it is not shown beside the face.")


def _turned(face: Object, turns: GazeTurns, acted: Performance, warnings: list[str]) -> dict[Channel, Floats]:
    """What cannot be turned does not stop the expression."""
    controls, curves = properties(face).capture, {}
    head, gaze = (Rotation.from_rotvec(own).as_matrix() for own in (acted.head, acted.gaze))
    try:
        if properties(face).video.head and turns.is_whole_body():
            warnings.append("The head is not turned: it has no bone, and the whole body would turn with it.")
        elif properties(face).video.head:
            turns.turn_head(head, controls.head_control)
        for eye in EYES:
            turns.turn_eye(eye, gaze, controls)
        curves = turns.finished()
        check_keyable(channel.owner for channel in curves)
    except RigError as error:
        warnings.append(f"The head and the eyes are not turned. {error}")
        return {}
    warnings += turns.warnings
    return curves
