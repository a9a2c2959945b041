"""Build, what it found on the face, and which objects are its parts."""

from typing import Any

from bpy.types import Object, UILayout

from ..scene.rig.findings import WORN
from ..scene.rig.rigged import is_rigged, properties
from .base import paragraph


def draw_build(layout: UILayout, face: Object) -> None:
    if face.override_library:
        paragraph(layout, f'Its rig is made in "{face.override_library.reference.library.name}".', "LINKED")
        return
    layout.prop(properties(face), "quality")
    row = layout.row(align=True)
    row.operator("muscle_rig.build", text="Build Again" if is_rigged(face) else "Build")
    row.operator("muscle_rig.remove")


def draw_report(layout: UILayout, face: Object) -> None:
    """Its warnings are with all the others."""
    data = properties(face)
    layout.operator("muscle_rig.check_face", icon="VIEWZOOM")
    texts = [own.text for own in data.findings if own.severity == "INFO" and not own.text.startswith(WORN)]
    texts += [f"Tetrahedra: {data.tet_count:,}"] * is_rigged(face)
    column = layout.column()
    for text in texts:
        paragraph(column, text, "DOT")


def draw_parts(layout: UILayout, face: Object) -> None:
    for index, rule in enumerate(properties(face).parts):
        _draw_rule(layout.box(), index, rule)
    layout.operator("muscle_rig.add_part", icon="ADD")
    paragraph(layout, "Say what Build took for something else: teeth, eyes or hair. Then build again.")


def _draw_rule(layout: UILayout, index: int, rule: Any) -> None:
    row = layout.row(align=True)
    row.prop(rule, "object", text="")
    row.operator("muscle_rig.remove_part", text="", icon="X").index = index
    if rule.object:
        layout.prop_search(rule, "vertex_group", rule.object, "vertex_groups", text="Group")
    layout.prop(rule, "role")
