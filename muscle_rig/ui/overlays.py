"""Ways to see what the simulation does, and where it matters most."""

from bpy.types import Object, UILayout

from ..operators.overlays.views import HEAT_MAPS
from ..scene.overlays import anatomy, heat_map
from ..scene.playback import display
from ..scene.rig.rigged import properties
from .base import FacePanel, paragraph

_WORDING = {"VOLUME": "lip volume {:+.0%}", "OVERLAP": "overlap {:.1f} mm"}


class ViewsPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_views"
    bl_label = "Views"
    needs_rig = True

    def draw_face(self, layout: UILayout, face: Object) -> None:
        layout.use_property_split = False
        if modifier := display.find_modifier(face):
            row = layout.row(align=True)
            for text, show in (("Before", False), ("After", True)):
                button = row.operator("muscle_rig.show_correction", text=text, depress=modifier.show_viewport == show)
                button.show = show
        shown = anatomy.is_shown(face)
        layout.operator("muscle_rig.show_anatomy", text="X-Ray", icon="XRAY", depress=shown).show = not shown

        layout.label(text="Heat Map")
        grid, shown_map = layout.grid_flow(row_major=True, columns=2, align=True), heat_map.shown(face)
        for measure, text, _ in HEAT_MAPS:
            grid.operator("muscle_rig.show_heat_map", text=text, depress=measure == shown_map).measure = measure
        if shown_map != "NONE":
            paragraph(layout, heat_map.SCALES[shown_map].legend, "INFO")

        layout.operator("muscle_rig.shot_report", icon="TEXT")
        if properties(face).report_is_stale:
            paragraph(layout, "The shot has changed since this report. Press Shot Report again.", "ERROR")
        column = layout.column(align=True)
        column.active = not properties(face).report_is_stale
        for row in properties(face).report:
            text = f"Frame {row.frame}: {_WORDING[row.kind].format(row.value)}"
            column.operator("muscle_rig.go_to_frame", text=text).frame = row.frame


CLASSES = (ViewsPanel,)
