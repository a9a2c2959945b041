"""Bake, and the exporters with the settings that keep a bake."""

import bpy
from bpy.types import Object, UILayout

from ..scene.playback import baked_keys
from ..scene.rig.rigged import is_rigged, properties
from ..scene.simulation.render_warnings import STALE_BAKE
from .base import paragraph

_Exporters = dict[str, tuple[str, str]]  # by kind: the operator, and its button's text

# Their defaults split, thin out or drop the animation of shape keys. With a skeleton, USD holds only the rest shape.
EXPORT_SETTINGS: dict[str, dict[str, object]] = {
    "abc": {},
    "gltf": {"export_animation_mode": "ACTIVE_ACTIONS", "export_apply": False},
    "fbx": {
        "bake_anim_use_all_actions": False,
        "bake_anim_use_nla_strips": False,
        "bake_anim_simplify_factor": 0.0,
        "use_mesh_modifiers": False,
    },
    "usd": {"export_animation": True, "export_shapekeys": False, "export_armatures": False},
}


def draw_exports(layout: UILayout, face: Object) -> None:
    if not is_rigged(face):
        paragraph(layout, "Once it is built, it goes to engines and other programs from here.")
        return
    layout.operator("muscle_rig.export_for_engine", icon="EXPORT")
    paragraph(layout, "glTF or FBX, with correctives and wrinkle maps.")
    if exporters := _available({"abc": ("wm.alembic_export", "Alembic"), "usd": ("wm.usd_export", "USD")}):
        layout.separator()
        _draw_exporters(layout, exporters)
        paragraph(layout, "Every frame's mesh, as you see it.")


def draw(layout: UILayout, face: Object) -> None:
    if is_rigged(face):
        data, column = properties(face).bake, layout.column()
        for name in ("mode", *(("most_keys", "samples") if data.mode == "CORRECTIVES" else ("tolerance",))):
            column.prop(data, name)
        layout.operator("muscle_rig.bake", icon="SHAPEKEY_DATA")
    if baked_keys.baked_blocks(face):
        _draw_bake(layout, face)
    else:
        paragraph(layout, "Turns the simulation into ordinary shape keys, which need no add-on.")


def _draw_bake(layout: UILayout, face: Object) -> None:
    if is_rigged(face):
        data = properties(face)
        paragraph(layout, *((STALE_BAKE, "ERROR") if data.bake_is_stale else (data.bake.summary, "INFO")))
        row, shown = layout.row(align=True), baked_keys.is_bake_shown(face)
        for text, show in (("Simulation", False), ("Bake", True)):
            row.operator("muscle_rig.show_bake", text=text, depress=shown == show).show = show
    layout.operator("muscle_rig.clear_bake")
    layout.operator("muscle_rig.sample_drivers")
    row = _draw_exporters(
        layout, _available({"gltf": ("export_scene.gltf", "glTF"), "fbx": ("export_scene.fbx", "FBX")})
    )
    row.operator("muscle_rig.export_rules", text="Rules", icon="EXPORT")
    row.enabled = baked_keys.is_bake_shown(face)


def _available(exporters: _Exporters) -> _Exporters:
    """Some builds of Blender lack some."""
    names = {kind: operator.split(".") for kind, (operator, _) in exporters.items()}
    return {kind: exporters[kind] for kind, (module, name) in names.items() if name in dir(getattr(bpy.ops, module))}


def _draw_exporters(layout: UILayout, exporters: _Exporters) -> UILayout:
    row = layout.row(align=True)
    for kind, (operator, text) in exporters.items():
        button = row.operator(operator, text=text, icon="EXPORT")
        for setting, value in EXPORT_SETTINGS[kind].items():
            setattr(button, setting, value)
    return row
