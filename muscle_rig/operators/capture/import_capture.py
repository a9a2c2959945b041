"""Import Capture: keyframe the face from a capture or lip sync file."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object

from ...core.capture.readers.choosing import read_capture
from ...core.errors import RigError
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.blender.timeline import frame_rate
from ...scene.capture.playing import play_take
from ...scene.rig.rigged import is_rigged, properties
from ..base import TakeOperator


class ImportCapture(TakeOperator):
    bl_idname = "muscle_rig.import_capture"
    bl_label = "Import Capture"
    bl_description = (
        "Keyframe the face in a new Action, from Live Link Face, Audio2Face, OpenFace, Rhubarb, Papagayo, "
        "an MMD motion or a table of weights"
    )

    filter_glob: StringProperty(default="*.csv;*.tsv;*.txt;*.json;*.xml;*.dat;*.pgo;*.vmd", options={"HIDDEN"})

    def draw(self, context: Context) -> None:
        self.layout.label(text="The options are in the sidebar, under Capture File.")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        settings, fps = properties(face).capture, frame_rate(bpy.context.scene)
        if (settings.head or settings.eyes) and not is_rigged(face):
            raise RigError("To turn the head or the eyes, Build first: it finds them, and which way the face looks.")
        take = yield from within(0, 0.8, read_capture(Path(bpy.path.abspath(self.filepath)), fps, settings.rate))
        summary, warnings = yield from within(0.8, 1, play_take(face, take, self.first_frame()))
        settings.filepath = self.filepath
        self.tell(summary, warnings)
