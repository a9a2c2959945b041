"""Leads through Build, Precompute and Simulate, and says which frames are current."""

from bpy.types import Context, Object, UILayout

from ..core.errors import RigError
from ..operators import base
from ..scene import anatomy, display, status
from ..scene.rigged import is_rigged, properties
from .base import SidebarPanel, paragraph
from .face_panel import draw_findings


class MainPanel(SidebarPanel):
    bl_idname = "MUSCLERIG_PT_main"
    bl_label = "Muscle Rig"

    def draw(self, context: Context) -> None:
        layout = self.layout
        if base.running:
            fraction, task = base.running.progress
            layout.progress(factor=fraction, text=task)
            layout.label(text="Press Esc to stop.")
            return
        try:
            face = base.active_face(context)
        except RigError as error:
            paragraph(layout, str(error), "INFO")
            return
        layout.label(text=face.name, icon="USER", translate=False)
        _draw_steps(layout, face)
        if is_rigged(face):
            draw_findings(layout, status.frame_findings(face, context.scene))
            _draw_rig(layout, face)


def _draw_steps(layout: UILayout, face: Object) -> None:
    data = properties(face)
    if not face.override_library:
        layout.prop(data, "quality")
        button = layout.row()
        button.scale_y = 1.5
        button.operator("muscle_rig.run_all", icon="PLAY")
    steps = layout.column(align=True)
    for name, label, done in (
        ("build", "1. Build", is_rigged(face)),
        ("precompute", "2. Precompute", data.stored_morphs),
        ("simulate", "3. Simulate", is_rigged(face) and status.is_up_to_date(face)),
    ):
        steps.operator(f"muscle_rig.{name}", text=label, icon="CHECKMARK" if done else "BLANK1")
    if doubts := sum(finding.severity != "INFO" for finding in data.findings):
        paragraph(layout, f"Things to check, under Face: {doubts}", "ERROR")


def _draw_rig(layout: UILayout, face: Object) -> None:
    if modifier := display.find_modifier(face):
        layout.prop(*display.influence_property(modifier), text="Influence", slider=True)
    shown = anatomy.is_shown(face)
    button = layout.operator("muscle_rig.show_anatomy", icon="HIDE_OFF" if shown else "HIDE_ON", depress=shown)
    button.show = not shown
    row = layout.row(align=True)
    row.operator("muscle_rig.clear_frames")
    row.operator("muscle_rig.remove")


CLASSES = (MainPanel,)
