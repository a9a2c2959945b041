"""Ways to see what the simulation does, and where it matters most."""

from bpy.types import Object, UILayout

from ..operators.overlays.views import HEAT_MAPS
from ..scene.overlays import anatomy, before_and_after, heat_map
from ..scene.overlays.before_and_after import OFF, SIDE_BY_SIDE, WIPE
from ..scene.playback import display
from ..scene.rig.rigged import is_rigged, properties
from .base import paragraph

_WORDING = {"VOLUME": "lip volume {:+.0%}", "OVERLAP": "overlap {:.1f} mm"}


def draw_before_and_after(layout: UILayout, face: Object) -> None:
    modifier = display.find_modifier(face) if is_rigged(face) else None
    halves = layout.split(factor=0.54, align=True)
    row = halves.row(align=True)
    for text, show in ("Before", False), ("After", True):
        is_on = modifier is not None and modifier.show_viewport == show
        row.operator("muscle_rig.show_correction", text=text, depress=is_on).show = show
    _draw_comparison(halves, face, SIDE_BY_SIDE, text="Side by Side")


def draw(layout: UILayout, face: Object) -> None:
    layout.use_property_split = False
    row, shown = layout.row(align=True), anatomy.is_shown(face)
    row.operator("muscle_rig.show_anatomy", text="X-Ray", icon="XRAY", depress=shown).show = not shown
    _draw_comparison(row, face, WIPE, text="Wipe", icon="MOD_MIRROR")
    if slider := before_and_after.wipe_property(face):
        layout.prop(*slider, text="Plain Keys", slider=True)

    layout.label(text="Heat Map")
    grid, shown_map = layout.grid_flow(row_major=True, columns=2, align=True), heat_map.shown(face)
    for measure, text, _ in HEAT_MAPS:
        grid.operator("muscle_rig.show_heat_map", text=text, depress=measure == shown_map).measure = measure
    if shown_map != "NONE":
        paragraph(layout, heat_map.SCALES[shown_map].legend)

    layout.operator("muscle_rig.shot_report", icon="TEXT")
    if properties(face).report_is_stale:
        paragraph(layout, "The shot has changed since this report. Press Shot Report again.", "INFO")
    column = layout.column(align=True)
    column.active = not properties(face).report_is_stale
    for moment in properties(face).report:
        text = f"Frame {moment.frame}: {_WORDING[moment.kind].format(moment.value)}"
        column.operator("muscle_rig.go_to_frame", text=text).frame = moment.frame


def _draw_comparison(layout: UILayout, face: Object, mode: str, **look: str) -> None:
    is_on = before_and_after.shown(face) == mode
    layout.operator("muscle_rig.compare", depress=is_on, **look).mode = OFF if is_on else mode
