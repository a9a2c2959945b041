"""Painted maps, keys that are left alone, and the physical constants."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..core.anatomy.layers import PAINTABLE, WRINKLE_MAPS
from ..scene.rig.rigged import properties
from ..scene.rig.settings import is_new
from .base import draw_settings

_MULTIPLIERS = "influence", "follow_sculpt", "flesh_tracks", "stiffness"


class SculptList(bpy.types.UIList):
    bl_idname = "MUSCLERIG_UL_sculpts"

    def draw_item(
        self, _context: Context, layout: UILayout, _data: Any, key: Any, _icon: int, _owner: Any, _active: str
    ) -> None:
        row = layout.split(factor=0.65)
        row.use_property_split = False
        row.label(text=key.name, translate=False)
        row.prop(key, "as_sculpted", text="")


def draw_maps(layout: UILayout, face: Object) -> None:
    data = properties(face)
    for heading, names in ("Layers", PAINTABLE * data.living), ("Wrinkles", WRINKLE_MAPS), ("Multiply", _MULTIPLIERS):
        if names:
            layout.label(text=heading)
        column = layout.column()
        for name in names:
            row = column.row(align=True)
            row.enabled = not (face.override_library and name == "wrinkle_spacing")  # it is drawn in the asset
            row.prop_search(data, f"{name}_group", face, "vertex_groups")
            if name not in _MULTIPLIERS:
                row.operator("muscle_rig.paint_layer", text="", icon="BRUSH_DATA").layer = name.upper()


def draw_sculpts(layout: UILayout, face: Object) -> None:
    data = properties(face)
    draw_settings(layout, face, "back_off", "leave_all_as_sculpted")
    keys = layout.column()
    keys.active = not data.leave_all_as_sculpted
    keys.template_list(SculptList.bl_idname, "", data, "sculpts", data, "active_sculpt")


def draw_advanced(layout: UILayout, face: Object) -> None:
    draw_settings(layout, face, "shown_preset")
    if is_new(face):  # what the rest are, and what Keep Volume sets, depends on the preset
        return
    draw_settings(layout, face, "follow_sculpt", *["keep_volume", "softness"] * properties(face).living)
    draw_settings(layout, face, "activation", "shear_modulus", "bulk_modulus", "fibre_stress")
    draw_settings(layout, face, "flesh_tracks", "flesh_track_length", "muscle_track_length")
    draw_settings(layout, face, "tolerance")
