"""The panel: the next step, before and after, and one of four pages.

Above the page, every row keeps its height whatever happens, so that no button moves from under the mouse.
"""

from bpy.types import Context, Object, UILayout

from ..core.errors import RigError
from ..scene.footage import roto_handles
from ..scene.rig.rigged import is_rigged, shot_faces
from ..scene.session import session
from . import navigation, overlays, warnings
from .base import Draw, SidebarPanel, chosen_face, paragraph
from .next_step import next_step, selecting
from .pages import PAGES

_HINT_LINES = 2


class MainPanel(SidebarPanel):
    bl_idname = "MUSCLERIG_PT_main"
    bl_label = "Muscle Rig"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Roto curves have a panel of their own while they are drawn."""
        return context.view_layer.objects.active not in roto_handles.handles(context.scene).values()

    def draw_header_preset(self, _context: Context) -> None:
        self.layout.operator("muscle_rig.open_manual", text="", icon="HELP", emboss=False)

    def draw(self, context: Context) -> None:
        layout = self.layout
        try:
            face = chosen_face(context)
        except RigError as error:
            _draw_welcome(layout, str(error), context)
            return
        _draw_name(_unless_busy(layout.row()), face, context)
        _draw_next_step(layout, face, context)
        overlays.draw_before_and_after(_unless_busy(layout.row(align=True)), face)
        layout.separator(factor=0.5)
        _draw_page(layout, face, context)


def _draw_welcome(layout: UILayout, reason: str, context: Context) -> None:
    if session.running:
        _draw_progress(layout, context)
        return
    paragraph(layout, reason, "INFO")
    faces = shot_faces(context.scene)
    for face in faces:
        selecting(face).draw(_tall_row(layout))
    (layout if faces else _tall_row(layout)).operator("muscle_rig.add_sample_face", icon="ADD").staged = True


def _draw_name(row: UILayout, face: Object, context: Context) -> None:
    row.label(text=face.name, icon="USER", translate=False)
    if count := len(warnings.of(face, context.scene)):
        corner = row.row()
        corner.ui_units_x = 3
        corner.popover(warnings.WarningsPanel.bl_idname, text=str(count), icon="ERROR")


def _draw_next_step(layout: UILayout, face: Object, context: Context) -> None:
    if session.running:
        _draw_progress(layout, context)
        return
    button, hint = next_step(face, context)
    button.draw(_tall_row(layout))
    paragraph(layout, hint, lines=_HINT_LINES)


def _draw_progress(layout: UILayout, context: Context) -> None:
    assert session.running
    # Not `layout.progress`: under the mouse, Blender would go on drawing the next label as that bar.
    _tall_row(layout).prop(navigation.state(context), "progress", slider=True)
    paragraph(layout, f"{session.running.progress.task}\nPress Esc to stop.", lines=_HINT_LINES)


def _draw_page(layout: UILayout, face: Object, context: Context) -> None:
    def fill(body: UILayout, draw: Draw) -> None:
        body.use_property_split, body.use_property_decorate = True, False
        draw(_unless_busy(body), face)

    state = navigation.state(context)
    tabs = _unless_busy(layout.row())
    tabs.scale_y = 1.2
    tabs.prop(state, "page", expand=True)
    page = PAGES[state.page]
    if page.lead:
        fill(layout.column(), page.lead)
    for section in page.sections:
        header, body = layout.panel_prop(state, section.switch)
        header.active = is_ready = is_rigged(face) or not section.needs_rig
        header.label(text=section.title)
        if body:
            fill(body, section.draw if is_ready else _draw_unbuilt)


def _draw_unbuilt(layout: UILayout, _face: Object) -> None:
    paragraph(layout, "This needs a rig. Press the button at the top.", "INFO")


def _tall_row(layout: UILayout) -> UILayout:
    row = layout.row()
    row.scale_y = 1.5
    return row


def _unless_busy(layout: UILayout) -> UILayout:
    layout.enabled = not session.running
    return layout
