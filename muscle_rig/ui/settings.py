"""The settings of the simulation."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..scene.rig.rigged import properties
from ..scene.rig.settings import is_new
from .base import FacePanel, draw_settings


class SettingsPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_settings"
    bl_label = "Settings"
    bl_options: set[str] = set()

    def draw_face(self, layout: UILayout, face: Object) -> None:
        # What Keep Volume sets depends on the preset, which a new face does not have yet.
        dials = () if is_new(face) else ("keep_volume", "follow_sculpt", "softness")
        draw_settings(layout, face, "shown_preset", *dials, "contact")
        colliders = layout.row()
        colliders.active = properties(face).contact
        draw_settings(colliders, face, "colliders")


class FleshPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_flesh"
    bl_parent_id = SettingsPanel.bl_idname
    bl_label = "Advanced"

    def draw_face(self, layout: UILayout, face: Object) -> None:
        draw_settings(layout, face, "activation", "shear_modulus", "bulk_modulus", "fibre_stress")
        draw_settings(layout, face, "flesh_tracks", "flesh_track_length", "muscle_track_length")
        draw_settings(layout, face, "tolerance")


class MapsPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_maps"
    bl_parent_id = SettingsPanel.bl_idname
    bl_label = "Painted Maps"
    needs_rig = True

    def draw_face(self, layout: UILayout, face: Object) -> None:
        for name in ("influence_group", "follow_sculpt_group", "flesh_tracks_group", "stiffness_group"):
            layout.prop_search(properties(face), name, face, "vertex_groups")


class SculptList(bpy.types.UIList):
    bl_idname = "MUSCLERIG_UL_sculpts"

    def draw_item(
        self, _context: Context, layout: UILayout, _data: Any, key: Any, _icon: int, _owner: Any, _active: str
    ) -> None:
        row = layout.split(factor=0.65)
        row.use_property_split = False
        row.label(text=key.name, translate=False)
        row.prop(key, "as_sculpted", text="")


class SculptsPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_sculpts"
    bl_parent_id = SettingsPanel.bl_idname
    bl_label = "Leave as Sculpted"
    needs_rig = True

    def draw_face(self, layout: UILayout, face: Object) -> None:
        data = properties(face)
        draw_settings(layout, face, "back_off", "leave_all_as_sculpted")
        keys = layout.column()
        keys.active = not data.leave_all_as_sculpted
        keys.template_list(SculptList.bl_idname, "", data, "sculpts", data, "active_sculpt")


CLASSES = (SettingsPanel, MapsPanel, SculptList, SculptsPanel, FleshPanel)
