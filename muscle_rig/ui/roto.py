"""The buttons for roto curves, and the panel that is shown while they are drawn."""

from bpy.types import Context, UILayout

from ..scene.footage import roto_handles
from ..scene.preferences import has_landmark_model, model_path_owner
from .base import SidebarPanel, paragraph


def draw_roto(layout: UILayout, context: Context) -> None:
    layout.prop(model_path_owner(), "model_path", text="Landmark Model")
    if not has_landmark_model():
        layout.operator("muscle_rig.get_landmark_model", icon="INTERNET")
    row = layout.row(align=True)
    row.operator("muscle_rig.detect_curves", text="Detect")
    row.operator("muscle_rig.import_curves", text="Import")
    row.operator("muscle_rig.edit_curves", text="Draw")
    row.operator("muscle_rig.clear_curves", text="", icon="TRASH")


class DrawingPanel(SidebarPanel):
    """It stands alone, since the active object is then no face."""

    bl_idname = "MUSCLERIG_PT_drawing"
    bl_label = "Roto Curves"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(roto_handles.handles(context.scene))

    def draw(self, context: Context) -> None:
        layout, frame = self.layout, context.scene.frame_current
        paragraph(layout, "Fit the curves to the eyes and lips, and key them. Do so on a few frames.", "INFO")
        layout.operator("muscle_rig.key_curves", text=f"Key Frame {frame}", icon="KEY_HLT")
        layout.operator("muscle_rig.edit_curves", text=f"Load Frame {frame}", icon="FILE_REFRESH")
        clear = layout.operator("muscle_rig.clear_curves", text=f"Clear Frame {frame}", icon="KEY_DEHLT")
        clear.frame_start = clear.frame_end = frame
        layout.operator("muscle_rig.finish_curves", icon="CHECKMARK")
