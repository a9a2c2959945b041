"""Write a job that simulates the shot in chunks on a farm."""

import os
import sys
from pathlib import Path

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Object

from ...core.errors import RigError
from ...core.farm import flamenco, open_job
from ...core.farm.job import Job, write_files, write_job
from ...scene.rig.rigged import check_rigged
from ..base import FaceOperator, OverFrames
from .base import chosen_folder, chunk_size_argument, folder_argument


class WriteFarmJob(OverFrames, FaceOperator):
    bl_idname = "muscle_rig.write_farm_job"
    bl_label = "Write Farm Job"
    bl_description = "Write a job that simulates this shot on a farm, into a folder of its own in the cache folder"
    bl_options: set[str] = set()

    folder: folder_argument()
    chunk_size: chunk_size_argument()
    farm: EnumProperty(
        name="Farm",
        description="What runs the job",
        items=[
            ("OPENJD", "Deadline Cloud or OpenJD", "An Open Job Description bundle"),
            ("FLAMENCO", "Flamenco", "A job type for Flamenco's Manager, and a job of that type"),
        ],
        options={"SKIP_SAVE"},
    )
    characters: EnumProperty(
        name="Characters",
        description="Whom the job simulates",
        items=[("ONE", "This One", "The active face"), ("ALL", "All", "Every character, as Simulate Shot does")],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def require(cls, face: Object) -> None:
        check_rigged(face)
        if not bpy.data.filepath:
            raise RigError("The farm reads the shot from its file. Save the .blend first.")

    def apply(self, context: Context, face: Object) -> None:
        job = Job(
            blend=Path(bpy.data.filepath),
            face=face.name if self.characters == "ONE" else "",
            frames=self.frames(),
            chunk_size=self.chunk_size,
            cache=chosen_folder(self.folder, face),
            program=(bpy.app.binary_path, "--command") if bpy.app.binary_path else (sys.executable, "-m"),
            inputs=_inputs(),
        )
        if self.farm == "FLAMENCO":
            folder = write_job(job, flamenco.files)
        else:
            folder = write_job(job, open_job.bundle)
            write_files(job.cache, open_job.plain_files(job))  # where scripts expect the newest job
        self.report({"INFO"}, f'Wrote the job to "{folder}".')
        if bpy.data.is_dirty and not bpy.app.background:
            self.report({"WARNING"}, "The farm reads the saved file. Save it before you submit the job.")


def _inputs() -> tuple[str, ...]:
    """Linked files, and Alembic's and USD's. The simulation needs no pictures."""
    paths = [own.filepath for own in bpy.data.libraries if not own.packed_file]
    paths += [bpy.path.abspath(own.filepath, library=own.library) for own in bpy.data.cache_files]
    files = {Path(os.path.normpath(bpy.path.abspath(path))) for path in paths}
    return tuple(sorted(str(file) for file in files if file.is_file()))
