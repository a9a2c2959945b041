"""The wrinkles: how deep, whose, and what the mesh needs to show them."""

from bpy.types import Object, UILayout

from ..core.anatomy.layers import WRINKLE_MAPS
from ..scene.rig.rigged import properties
from ..scene.skin.status import Lack, lack_of
from .base import FacePanel, draw_settings, paragraph


class WrinklesPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_wrinkles"
    bl_label = "Wrinkles"
    bl_options: set[str] = set()
    needs_rig = True

    def draw_face(self, layout: UILayout, face: Object) -> None:
        data = properties(face)
        layout.prop(data, "wrinkles", text="Amount")
        if not data.wrinkles:
            return
        draw_settings(layout, face, *([] if data.living else ["age"]), "wrinkle_seed")
        column = layout.column()
        for name in WRINKLE_MAPS:
            row = column.row(align=True)
            row.prop_search(data, f"{name}_group", face, "vertex_groups")
            row.operator("muscle_rig.paint_layer", text="", icon="BRUSH_DATA").layer = name.upper()
        lack, advice = lack_of(face)
        if data.wrinkle_spacing_group or lack is Lack.MODIFIERS:
            layout.operator("muscle_rig.redraw_wrinkles", icon="FILE_REFRESH")
        if lack in (Lack.BUMP, Lack.RESOLUTION):
            layout.operator("muscle_rig.add_wrinkle_bump", icon="MATERIAL")
        if advice:
            paragraph(layout, advice, "INFO" if lack in (Lack.NOTHING, Lack.BUMP) else "ERROR")


CLASSES = (WrinklesPanel,)
