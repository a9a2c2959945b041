"""The muscles, how hard each pulls, and the settings of the chosen one."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..scene.rig import muscle_lines
from ..scene.rig.rigged import properties
from .base import paragraph


class MuscleList(bpy.types.UIList):
    bl_idname = "MUSCLERIG_UL_muscles"

    def draw_item(
        self, _context: Context, layout: UILayout, _data: Any, muscle: Any, _icon: int, _owner: Any, _active: str
    ) -> None:
        row = layout.split(factor=0.75)
        row.label(text=muscle.name, translate=False)
        row.progress(factor=muscle.activation, text=f"{muscle.activation:.2f}")


def draw(layout: UILayout, face: Object) -> None:
    data = properties(face)
    layout.template_list(MuscleList.bl_idname, "", data, "muscles", data, "active_muscle", rows=6)
    if 0 <= data.active_muscle < len(data.muscles):
        paragraph(layout, data.muscles[data.active_muscle].name.replace("_", " "))  # the list may clip it
        column = layout.column()
        column.use_property_decorate = True
        for name in ("extra_activation", "strength", "track_stiffness", "onset", "saturation"):
            column.prop(data.muscles[data.active_muscle], name)
    _draw_editing(layout, face)


def draw_activations(layout: UILayout, _face: Object) -> None:
    paragraph(layout, "How hard each muscle pulls, frame by frame.")
    row = layout.row(align=True)
    row.operator("muscle_rig.keyframe_activations", text="F-Curves", icon="GRAPH")
    row.operator("muscle_rig.export_activations", text="CSV", icon="EXPORT")


def _draw_editing(layout: UILayout, face: Object) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, align=True)
    for name, text in (("edit", "Reshape"), ("add", "Add"), ("mirror", "Mirror"), ("delete", "Delete")):
        grid.operator(f"muscle_rig.{name}_muscle", text=text)
    if muscle_lines.lines(face):
        paragraph(layout, "Press Tab, and move the points of the line. Delete it to change nothing.", "INFO")
        layout.operator("muscle_rig.build", text="Apply", icon="CHECKMARK")
    layout.label(text="Template")
    row = layout.row(align=True)
    for name, text in (("save_template", "Save"), ("load_template", "Load"), ("reset_muscles", "Reset")):
        row.operator(f"muscle_rig.{name}", text=text)
