"""Show over the plate how well the face fits, and go to the frames where it fits badly."""

from bpy.props import EnumProperty
from bpy.types import Context, Object

from ...core.errors import RigError
from ...scene.footage import overlay as plate_overlay
from ...scene.footage.records import badly_fitted
from .base import PlateOperator

OVERLAYS = [
    ("NONE", "None", "The plate alone"),
    ("CURVES", "Curves", "The roto curves in green, and their points on the face in red"),
    ("RENDER", "Render", "The skin as the fit sees it, with the solved light and colour"),
    ("DIFFERENCE", "Difference", "Render minus plate, amplified. What the fit ignores is blue"),
]


class ShowOverlay(PlateOperator):
    bl_idname = "muscle_rig.show_overlay"
    bl_label = "Show Overlay"
    bl_description = "Show over the plate, in the camera's view, how well the face fits"

    kind: EnumProperty(name="Overlay", description="What is shown", items=OVERLAYS, default="CURVES")

    def apply(self, context: Context, camera: Object) -> None:
        plate_overlay.show(context.scene, self.kind)
        if self.kind != "NONE" and context.space_data and context.space_data.type == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"


class NextBadFrame(PlateOperator):
    bl_idname = "muscle_rig.next_bad_frame"
    bl_label = "Next Bad Frame"
    bl_description = "Go to the next frame that fits badly"

    @classmethod
    def require(cls, camera: Object) -> None:
        if not badly_fitted(camera.data):
            raise RigError("No frame fits badly.")

    def apply(self, context: Context, camera: Object) -> None:
        frames = badly_fitted(camera.data)
        context.scene.frame_set(next((frame for frame in frames if frame > context.scene.frame_current), frames[0]))
