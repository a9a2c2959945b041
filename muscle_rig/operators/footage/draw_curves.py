"""Draw or correct roto curves by hand, and discard curves."""

import numpy as np
from bpy.types import Context, Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.footage.curves import NAMES, Curve, Roto
from ...core.footage.outlines import in_order
from ...core.frame_ranges import describe_frames
from ...scene.footage import roto, roto_handles
from ...scene.footage.plate import Plate
from ..base import FaceOperator, OverFrames
from .base import OnCamera, PlateOperator

# Centre and radii, in heights of a face.
_STARTING_OVALS = {
    "lips_outer": ((0, 0.2), (0.14, 0.055)),
    "lips_inner": ((0, 0.2), (0.11, 0.015)),
    "eye.L": ((0.17, -0.15), (0.075, 0.03)),
    "eye.R": ((-0.17, -0.15), (0.075, 0.03)),
}


class EditCurves(PlateOperator):
    bl_idname = "muscle_rig.edit_curves"
    bl_label = "Draw Curves"
    bl_description = "Show this frame's roto curves as curve objects, to shape or redraw in the camera's view"

    def apply(self, context: Context, camera: Object) -> None:
        plate = Plate(context.scene)
        outlines = {name: _starting_outline(plate, name, context.scene.frame_current) for name in NAMES}
        roto_handles.show(context, plate.camera(), outlines)
        camera.data.show_background_images = True
        if context.space_data and context.space_data.type == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"


class KeyCurves(PlateOperator):
    bl_idname = "muscle_rig.key_curves"
    bl_label = "Key Curves"
    bl_description = "Give this frame the curves as they are drawn. Frames between two drawn ones are interpolated"

    @classmethod
    def require(cls, camera: Object) -> None:
        super().require(camera)
        if not any(map(roto_handles.is_handle, camera.children)):
            raise RigError("No curves are being drawn. Press Draw Curves first.")

    def apply(self, context: Context, camera: Object) -> None:
        scene, frame = context.scene, context.scene.frame_current
        plate = Plate(scene)
        stored, outlines = plate.roto(), roto_handles.read(scene, plate.camera())
        found = {name for name, curve in stored.at(frame).items() if not curve.drawn}
        handles, tracks = roto_handles.handles(scene), {}
        for name, points in in_order(outlines).items():
            # A detected point marks a spot of skin, which is worth more than the same line, drawn.
            if name not in found or roto_handles.is_touched(handles[name], outlines[name]):
                tracks[name] = {frame: Curve(plate.framing.to_footage(points), drawn=True)}
        emptied = [name for name in NAMES if name not in outlines]
        kept = stored.without(range(frame, frame + 1), emptied)
        roto.save(camera.data, plate.footage, kept.updated(Roto(*plate.size, tracks)))
        roto_handles.settle(scene, outlines)
        self.report({"INFO"}, f"Keyed {', '.join(tracks) or 'no curve'} at frame {frame}.")


class FinishCurves(OnCamera, FaceOperator):
    bl_idname = "muscle_rig.finish_curves"
    bl_label = "Done"
    bl_description = "Take the curve objects away. What was keyed stays"

    def apply(self, context: Context, camera: Object) -> None:
        roto_handles.hide(context)


class ClearCurves(OverFrames, OnCamera, FaceOperator):
    bl_idname = "muscle_rig.clear_curves"
    bl_label = "Clear Curves"
    bl_description = "Discard roto curves, whether drawn, imported or detected"

    @classmethod
    def require(cls, camera: Object) -> None:
        roto.check_editable(camera.data)
        if not roto.has_curves(camera.data):
            raise RigError("The plate has no curves.")

    def apply(self, context: Context, camera: Object) -> None:
        if not any(map(self.properties.is_property_set, ("frame_start", "frame_end"))):
            roto.clear(camera.data)
            return
        plate, frames = Plate(context.scene), self.frames()
        roto.save(camera.data, plate.footage, plate.roto().without(frames))
        self.report({"INFO"}, f"Cleared the curves of {describe_frames(frames)}.")


def _starting_outline(plate: Plate, name: str, frame: int) -> Floats:
    """The frame's own curve, or that of the nearest frame, or an oval."""
    keyed = plate.roto().tracks.get(name, {})
    for source in (frame, min(keyed, key=lambda other: abs(other - frame), default=frame)):
        if curve := plate.curves(source).get(name):
            return curve.points
    (centre, radii), angles = _STARTING_OVALS[name], np.linspace(0, 2 * np.pi, 8, endpoint=False)
    size = np.array([plate.framing.width, plate.framing.height])
    return size / 2 + 0.7 * size.min() * (centre - np.column_stack([np.cos(angles), np.sin(angles)]) * radii)
