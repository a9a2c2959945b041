"""Import Capture: keyframe the face from a capture or lip sync file."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object

from ...core.capture.readers.choosing import read_capture
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.capture.playing import check_playable, play_take
from ...scene.face.shape_keys import key_blocks
from ...scene.face.vetting import no_keys
from ...scene.rig.rigged import properties
from ..base import FileOperator, frame_argument


class ImportCapture(FileOperator):
    bl_idname = "muscle_rig.import_capture"
    bl_label = "Import Capture"
    bl_description = (
        "Keyframe the face in a new Action, from Live Link Face, Audio2Face, OpenFace, Rhubarb, Papagayo, "
        "an MMD motion or a table of weights"
    )

    filter_glob: StringProperty(default="*.csv;*.tsv;*.txt;*.json;*.xml;*.dat;*.pgo;*.vmd", options={"HIDDEN"})
    frame_start: frame_argument("Start")

    @classmethod
    def require(cls, face: Object) -> None:
        if not key_blocks(face):
            raise no_keys(face)

    def draw(self, context: Context) -> None:
        self.layout.label(text="The options are in the sidebar, under Capture.")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, settings = bpy.context.scene, properties(face).capture
        check_playable(face, settings)
        fps = scene.render.fps / scene.render.fps_base
        take = yield from within(0, 0.8, read_capture(Path(bpy.path.abspath(self.filepath)), fps, settings.rate))
        start = self.frame_start if self.properties.is_property_set("frame_start") else scene.frame_start
        played = yield from within(0.8, 1, play_take(face, take, start))
        settings.filepath = self.filepath
        self.report({"INFO"}, played.summary)
        for warning in played.warnings:
            self.report({"WARNING"}, warning)
