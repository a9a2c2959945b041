"""Import Capture, and its options."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..scene.face.placement import skeleton
from ..scene.rig.rigged import is_rigged, properties
from .base import paragraph


class GainList(bpy.types.UIList):
    bl_idname = "MUSCLERIG_UL_gains"

    def draw_item(
        self, _context: Context, layout: UILayout, _data: Any, channel: Any, _icon: int, _owner: Any, _active: str
    ) -> None:
        row = layout.split(factor=0.7)
        row.label(text=channel.name, translate=False)
        row.prop(channel, "gain", text="")


def draw(layout: UILayout, face: Object) -> None:
    settings = properties(face).capture
    layout.operator("muscle_rig.import_capture", icon="IMPORT")
    column = layout.column()
    for name in ("rate", "percent", "mirror", "set_end", "use_neutral", *["neutral_frame"] * settings.use_neutral):
        column.prop(settings, name)
    _draw_turns(layout, face, settings)
    layout.prop(settings, "gain")
    if settings.gains:
        layout.template_list(GainList.bl_idname, "", settings, "gains", settings, "active_gain", rows=5)
    if settings.filepath:
        again = layout.operator("muscle_rig.import_capture", text="Import Again", icon="FILE_REFRESH")
        again.filepath = settings.filepath
        paragraph(layout, bpy.path.basename(settings.filepath), "FILE")


def _draw_turns(layout: UILayout, face: Object, settings: Any) -> None:
    column, armature = layout.column(heading="Turn"), skeleton(face)
    for switch, controls in (("head", ["head_control"]), ("eyes", ["left_eye_control", "right_eye_control"])):
        column.prop(settings, switch)
        if armature and getattr(settings, switch):
            for control in controls:
                column.prop_search(settings, control, armature.pose, "bones")
    if (settings.head or settings.eyes) and not is_rigged(face):
        paragraph(layout, "Turning needs Build.", "INFO")
