"""Write an Open Job Description job that simulates the shot in chunks."""

import json
import sys
from pathlib import Path

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Object

from ...core.errors import RigError
from ...core.files import written_whole
from ...scene.rig.rigged import check_rigged
from ..base import FaceOperator, OverFrames
from .base import chosen_folder, folder_argument

TEMPLATE = Path(__file__).with_name("farm_template.json")


class WriteFarmJob(OverFrames, FaceOperator):
    bl_idname = "muscle_rig.write_farm_job"
    bl_label = "Write Farm Job"
    bl_description = "Put an Open Job Description template, and its parameters for this shot, into the cache folder"
    bl_options: set[str] = set()

    folder: folder_argument()
    chunk_size: IntProperty(name="Chunk Size", description="Frames in each task", default=100, min=1)

    @classmethod
    def require(cls, face: Object) -> None:
        check_rigged(face)
        if not bpy.data.filepath:
            raise RigError("The farm reads the shot from its file. Save the .blend first.")

    def apply(self, context: Context, face: Object) -> None:
        blend, folder = Path(bpy.data.filepath), chosen_folder(self.folder, face)
        frames = self.frames()
        parameters = {
            "Blend": str(blend),
            "Object": face.name,
            "Frames": f"{frames[0]}-{frames[-1]}",
            "ChunkSize": self.chunk_size,
            "Cache": str(folder),
            "Output": str(blend.with_stem(f"{blend.stem}_simulated")),
            "Program": bpy.app.binary_path or sys.executable,  # the bpy module has no binary
            "Switch": "--command" if bpy.app.binary_path else "-m",
        }
        for name, text in (("template", TEMPLATE.read_text("utf-8")), ("parameters", json.dumps(parameters, indent=2))):
            with written_whole(folder / f"{name}.json", "w", encoding="utf-8") as file:
                file.write(text)
        self.report({"INFO"}, f'Wrote template.json and parameters.json to "{folder}".')
        if bpy.data.is_dirty and not bpy.app.background:
            self.report({"WARNING"}, "The farm reads the saved file. Save it before you submit the job.")
