"""Fit to Scan: what to fit, and how well each model did."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..core.errors import RigError
from ..operators.scan.setup import first_scan
from ..scene.rig.rigged import properties
from ..scene.scan import marks as scan_marks
from .base import inner_section, paragraph

_HEADINGS = {"BLENDSHAPES": "Keys", "SIMULATION": "Simulated"}
_LONGEST_LABEL = 17  # that fits beside its figures
_MOST_ROWS = 12


class ControlList(bpy.types.UIList):
    bl_idname = "MUSCLERIG_UL_scan_controls"

    def draw_item(
        self, _context: Context, layout: UILayout, _data: Any, control: Any, _icon: int, _owner: Any, _active: str
    ) -> None:
        layout.label(text=control.name, translate=False)
        layout.prop(control, "locked", text="", icon="LOCKED" if control.locked else "UNLOCKED", emboss=False)


def draw(layout: UILayout, face: Object) -> None:
    data, column = properties(face).scan, layout.column()
    for name in ("source", "collection" if data.source == "COLLECTION" else "target", "model", "match"):
        column.prop(data, name)
    column.prop_search(data, "mask_group", face, "vertex_groups")
    for name in ("most_active", *["smoothing"] * (data.source != "STILL"), "keep_scale", "move_scan"):
        column.prop(data, name)
    layout.operator("muscle_rig.fit_scan", icon="MOD_SHRINKWRAP")
    if len(data.results):
        _draw_results(layout, data)
    inner_section(layout, "Locks", _draw_locks, face)
    inner_section(layout, "Marks", _draw_marks, face)


def _draw_locks(layout: UILayout, face: Object) -> None:
    data, layout.use_property_split = properties(face).scan, False
    layout.template_list(ControlList.bl_idname, "", data, "controls", data, "active_control")
    layout.operator("muscle_rig.list_controls", icon="FILE_REFRESH")


def _draw_marks(layout: UILayout, face: Object) -> None:
    try:
        marked = scan_marks.marks(first_scan(face))
    except RigError as error:
        paragraph(layout, str(error), "INFO")
        return
    paragraph(layout, "If no face is found, mark three points: Shift-right-click each, and press its button.", "INFO")
    column = layout.column(align=True)
    for name, label in scan_marks.POINTS.items():
        icon = "CHECKMARK" if name in marked else "BLANK1"
        column.operator("muscle_rig.mark_scan", text=label, icon=icon).point = name
    layout.operator("muscle_rig.clear_scan_marks", text="Clear", icon="X")


def _draw_results(layout: UILayout, data: Any) -> None:
    table, results = layout.box().column(align=True), list(data.results)
    table.label(text=data.subject, translate=False)
    _draw_row(table, "", [_HEADINGS[result.name] for result in results])
    _draw_row(table, "Rms, mm", [f"{result.rms:.2f}" for result in results])
    _draw_row(table, "Largest, mm", [f"{result.largest:.2f}" for result in results])
    table.separator()
    row = table.row(align=True)
    row.use_property_split = False
    for result in results:
        row.prop_enum(data, "heat_maps", result.name)
    table.label(text=f"Heat map: blue 0, red {data.hottest:.2g} mm")
    for heading in ("Controls", "Muscles"):
        amounts = [{row.name: row.value for row in getattr(result, heading.lower())} for result in results]
        table.separator()
        _draw_row(table, f"{heading} in use", [str(len(own)) for own in amounts])
        for name in list(amounts[-1] | amounts[0])[:_MOST_ROWS]:
            _draw_row(table, f"  {name}", [f"{own[name]:.2f}" if name in own else "" for own in amounts])


def _draw_row(table: UILayout, label: str, cells: list[str]) -> None:
    if len(label) > _LONGEST_LABEL:
        table.label(text=label, translate=False)
        label = ""
    halves = table.split(factor=0.5)
    halves.label(text=label, translate=False)
    row = halves.row(align=True)
    for cell in cells:
        row.label(text=cell or " ")
