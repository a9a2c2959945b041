"""Give the plate the roto curves of a file."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context
from bpy_extras.io_utils import ImportHelper

from ..core.plates.curve_file import read_curves
from ..scene import roto
from ..scene.plates import Plate
from .plate_base import PlateOperator


class ImportCurves(PlateOperator, ImportHelper):
    bl_idname = "muscle_rig.import_curves"
    bl_label = "Import Curves"
    bl_description = "Replace the plate's roto curves with those of a JSON file"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def apply(self, context: Context, plate: Plate) -> None:
        curves = read_curves(Path(bpy.path.abspath(self.filepath)))
        roto.check_size(curves, plate.size, "Export them for this plate, or open the footage that they were made for.")
        roto.save(context.scene.camera.data, plate.footage, curves)
        frames = curves.frames()
        self.report({"INFO"}, f"Imported curves for {len(frames)} frames, from {frames[0]} to {frames[-1]}.")
