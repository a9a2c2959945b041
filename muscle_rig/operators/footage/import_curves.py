"""Give the plate the roto curves of a file."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object
from bpy_extras.io_utils import ImportHelper

from ...core.footage.curve_file import read_curves
from ...core.footage.outlines import check_order
from ...scene.footage import roto
from ...scene.footage.plate import Plate
from .base import PlateOperator

_FRAMES_CHECKED = 100


class ImportCurves(PlateOperator, ImportHelper):
    bl_idname = "muscle_rig.import_curves"
    bl_label = "Import Curves"
    bl_description = "Replace the plate's roto curves with those of a JSON file"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def apply(self, context: Context, camera: Object) -> None:
        plate = Plate(context.scene)
        curves = read_curves(Path(bpy.path.abspath(self.filepath)))
        roto.check_size(curves, plate.size, "Export them for this plate, or open the footage that they were made for.")
        frames = curves.frames()
        some = (curves.at(frame) for frame in frames[:: 1 + len(frames) // _FRAMES_CHECKED])
        check_order([{name: plate.framing.to_picture(curve.points) for name, curve in at.items()} for at in some])
        roto.save(camera.data, plate.footage, curves)
        self.report({"INFO"}, f"Imported curves for {len(frames)} frames, from {frames[0]} to {frames[-1]}.")
