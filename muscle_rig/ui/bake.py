"""Bake, and the exporters with the settings that keep a bake."""

import bpy
from bpy.types import Object, UILayout

from ..scene.playback import baked_keys
from ..scene.rig.rigged import is_rigged, properties
from ..scene.simulation.render_warnings import STALE_BAKE
from .base import FacePanel, paragraph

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


class BakePanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_bake"
    bl_label = "Bake"

    def draw_face(self, layout: UILayout, face: Object) -> None:
        if is_rigged(face):
            _draw_settings(layout, face)
            layout.operator("muscle_rig.export_for_engine", icon="EXPORT")
        if baked_keys.baked_blocks(face):
            _draw_bake(layout, face)
        elif not is_rigged(face):
            paragraph(layout, "Build first.", "INFO")
            return
        else:
            layout.label(text="Export", icon="EXPORT")
        _draw_exporters(layout, {"abc": ("wm.alembic_export", "Alembic"), "usd": ("wm.usd_export", "USD")})


def _draw_settings(layout: UILayout, face: Object) -> None:
    data, column = properties(face).bake, layout.column()
    for name in ("mode", *(("most_keys", "samples") if data.mode == "CORRECTIVES" else ("tolerance",))):
        column.prop(data, name)
    button = layout.row()
    button.scale_y = 1.5
    button.operator("muscle_rig.bake", icon="SHAPEKEY_DATA")


def _draw_bake(layout: UILayout, face: Object) -> None:
    if is_rigged(face):
        data = properties(face)
        paragraph(layout, *((STALE_BAKE, "ERROR") if data.bake_is_stale else (data.bake.summary, "INFO")))
        row, shown = layout.row(align=True), baked_keys.is_bake_shown(face)
        for text, show in (("Simulation", False), ("Bake", True)):
            row.operator("muscle_rig.show_bake", text=text, depress=shown == show).show = show
    layout.operator("muscle_rig.clear_bake")
    layout.operator("muscle_rig.sample_drivers")
    layout.label(text="Export", icon="EXPORT")
    row = _draw_exporters(layout, {"gltf": ("export_scene.gltf", "glTF"), "fbx": ("export_scene.fbx", "FBX")})
    row.operator("muscle_rig.export_rules", text="Rules")
    row.enabled = baked_keys.is_bake_shown(face)


def _draw_exporters(layout: UILayout, exporters: dict[str, tuple[str, str]]) -> UILayout:
    """Those that this Blender has."""
    row = layout.row(align=True)
    for kind, (operator, text) in exporters.items():
        module, _, name = operator.partition(".")
        if name in dir(getattr(bpy.ops, module)):
            button = row.operator(operator, text=text)
            for setting, value in EXPORT_SETTINGS[kind].items():
                setattr(button, setting, value)
    return row


CLASSES = (BakePanel,)
