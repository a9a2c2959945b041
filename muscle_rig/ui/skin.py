"""The wrinkles: whose they are, and what the mesh needs to show them."""

from bpy.types import Object, UILayout

from ..scene.rig.rigged import properties
from ..scene.skin.status import Lack, lack_of
from .base import paragraph


def draw(layout: UILayout, face: Object) -> None:
    data = properties(face)
    if not data.wrinkles:
        paragraph(layout, "The Wrinkles slider is at 0.", "INFO")
        return
    pattern = layout.row()
    pattern.enabled = not face.override_library  # it is drawn in the asset
    pattern.prop(data, "wrinkle_seed")
    lack, advice = lack_of(face)
    if data.wrinkle_spacing_group or lack is Lack.MODIFIERS:
        layout.operator("muscle_rig.redraw_wrinkles", icon="FILE_REFRESH")
    if lack in (Lack.BUMP, Lack.RESOLUTION):
        layout.operator("muscle_rig.add_wrinkle_bump", icon="MATERIAL")
    if advice and lack in (Lack.NOTHING, Lack.BUMP):  # the rest are warnings
        paragraph(layout, advice, "INFO")
