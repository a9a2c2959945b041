"""Leads through Build, Precompute and Simulate, and says which frames are current."""

import bpy
from bpy.types import Context, Object, Scene, UILayout

from ..core.errors import RigError
from ..operators import base
from ..operators.overlays.views import COMPARISONS
from ..scene.face.shape_keys import key_blocks
from ..scene.face.skinning import deformer
from ..scene.live import following
from ..scene.overlays import before_and_after
from ..scene.playback import display
from ..scene.rig.findings import WORN
from ..scene.rig.rigged import is_rigged, properties
from ..scene.sample import acting
from ..scene.session import session
from ..scene.simulation import status
from .base import SidebarPanel, paragraph
from .face import draw_findings


class MainPanel(SidebarPanel):
    bl_idname = "MUSCLERIG_PT_main"
    bl_label = "Muscle Rig"

    def draw(self, context: Context) -> None:
        layout = self.layout
        if session.running:
            fraction, task = session.running.progress
            layout.progress(factor=fraction, text=task)
            layout.label(text="Press Esc to stop.")
            return
        try:
            face = base.active_face(context)
        except RigError as error:
            paragraph(layout, str(error), "INFO")
            layout.operator("muscle_rig.add_sample_face", icon="ADD").staged = True
            return
        layout.label(text=face.name, icon="USER", translate=False)
        if not is_rigged(face) and not key_blocks(face):
            _draw_keyless(layout, face)
            return
        if is_rigged(face):
            _draw_comparison(layout, face)
        if key_blocks(face) and not acting.has_acting(face):
            layout.operator("muscle_rig.try_it", icon="ACTION")
        _draw_steps(layout, face)
        if is_rigged(face):
            _draw_rig(layout, face)
            _draw_status(layout, face, context.scene)


def _draw_keyless(layout: UILayout, face: Object) -> None:
    by_bones = "If bones move its face, Build rigs that. Otherwise it" if deformer(face) else "Build"
    paragraph(layout, f"It has no shape keys. {by_bones} gives a copy 52 keys, and rigs the copy.", "INFO")
    layout.prop(properties(face), "quality")
    button = layout.row()
    button.scale_y = 1.5
    button.operator("muscle_rig.build", icon="PLAY")
    _draw_questions(layout, face)
    layout.operator("muscle_rig.add_sample_face", icon="ADD").staged = True


def _draw_questions(layout: UILayout, face: Object) -> None:
    found = properties(face).findings
    if doubts := [finding.text for finding in found if finding.severity != "INFO"]:
        paragraph(layout, f"Things to check, under Face: {len(doubts)}" if is_rigged(face) else doubts[0], "ERROR")
    for finding in found:
        if finding.text.startswith(WORN):
            paragraph(layout, finding.text, "INFO")
            layout.operator("muscle_rig.add_colliders", icon="MOD_PHYSICS")


def _draw_comparison(layout: UILayout, face: Object) -> None:
    column, shown = layout.column(align=True), before_and_after.shown(face)
    row = column.row(align=True)
    for mode, text, _ in COMPARISONS[1:]:
        is_on = mode == shown
        row.operator("muscle_rig.compare", text=text, depress=is_on).mode = before_and_after.OFF if is_on else mode
    if slider := before_and_after.wipe_property(face):
        column.prop(*slider, text="Plain Keys", slider=True)


def _draw_steps(layout: UILayout, face: Object) -> None:
    data = properties(face)
    if not face.override_library:
        layout.prop(data, "quality")
    button = layout.row()
    button.scale_y = 1.5
    is_built = is_rigged(face) and (face.override_library or data.quality == data.built_quality)
    is_current = is_built and status.is_up_to_date(face, bpy.context.scene)
    button.operator(
        "muscle_rig.simulate" if is_built else "muscle_rig.run_all", icon="CHECKMARK" if is_current else "PLAY"
    )
    steps = layout.row(align=True)
    for name, is_done in ("build", is_rigged(face)), ("precompute", data.stored_morphs):
        steps.operator(f"muscle_rig.{name}", icon="CHECKMARK" if is_done else "NONE")
    if is_rigged(face):
        layout.prop(data, "auto_simulate")
    _draw_questions(layout, face)


def _draw_rig(layout: UILayout, face: Object) -> None:
    layout.prop(properties(face), "live", toggle=True, icon="PHYSICS")
    if modifier := display.find_modifier(face):
        layout.prop(*display.influence_property(modifier), text="Influence", slider=True)
    row = layout.row(align=True)
    row.operator("muscle_rig.clear_frames")
    row.operator("muscle_rig.remove")


def _draw_status(layout: UILayout, face: Object, scene: Scene) -> None:
    """It comes last, since its height changes by itself and would move a button from under the mouse."""
    live = following.status(face) if properties(face).live else None
    draw_findings(layout, [*filter(None, [live]), *status.frame_findings(face, scene)])


CLASSES = (MainPanel,)
