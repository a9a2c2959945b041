"""What was found on the face, and the means to correct it."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Object, UILayout

from ..scene.face import feature_handles
from ..scene.rig.findings import Finding
from ..scene.rig.rigged import is_rigged, properties
from .base import FacePanel, paragraph

_ICONS = {"INFO": "DOT", "WARNING": "ERROR", "ERROR": "CANCEL"}


class ReportPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_face"
    bl_label = "Face"

    def draw_face(self, layout: UILayout, face: Object) -> None:
        data = properties(face)
        layout.operator("muscle_rig.check_face", icon="VIEWZOOM")
        found = [Finding(item.severity, item.text) for item in data.findings]
        draw_findings(layout, found + [Finding("INFO", f"Tetrahedra: {data.tet_count:,}")] * is_rigged(face))
        shown = feature_handles.are_shown(face)
        row = layout.row(align=True)
        row.operator("muscle_rig.edit_feature_points", icon="EMPTY_AXIS", depress=shown).show = not shown
        row.operator("muscle_rig.reset_feature_points", text="", icon="LOOP_BACK")
        if shown:
            paragraph(layout, "With every key at 0, move the points that are wrong. Then Build.", "INFO")


class PartsPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_parts"
    bl_parent_id = ReportPanel.bl_idname
    bl_label = "Parts"

    def draw_face(self, layout: UILayout, face: Object) -> None:
        for index, rule in enumerate(properties(face).parts):
            _draw_rule(layout.box(), index, rule)
        layout.operator("muscle_rig.add_part", icon="ADD")
        if len(properties(face).parts):
            paragraph(layout, "Changes here take effect at the next Build.", "INFO")


def draw_findings(layout: UILayout, findings: Iterable[Finding]) -> None:
    if findings := list(findings):
        box = layout.box().column()
        for severity, text in findings:
            paragraph(box, text, _ICONS[severity])


def _draw_rule(layout: UILayout, index: int, rule: Any) -> None:
    row = layout.row(align=True)
    row.prop(rule, "object", text="")
    row.operator("muscle_rig.remove_part", text="", icon="X").index = index
    if rule.object:
        layout.prop_search(rule, "vertex_group", rule.object, "vertex_groups", text="Group")
    layout.prop(rule, "role")


CLASSES = (ReportPanel, PartsPanel)
