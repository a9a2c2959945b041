"""Animating by hand: how the simulation keeps up, and what only it can act."""

from bpy.types import Object, UILayout

from ..scene.face.shape_keys import key_blocks
from ..scene.rig.rigged import is_rigged, properties
from ..scene.sample import acting
from .base import paragraph


def draw(layout: UILayout, face: Object) -> None:
    if key_blocks(face) and not acting.has_acting(face):
        layout.operator("muscle_rig.try_it", icon="ACTION")
    if not is_rigged(face):
        paragraph(layout, "Keyframe its keys or bones as you always do.")
        return
    data, column = properties(face), layout.column(heading="Keep Up")
    column.prop(data, "auto_simulate")
    column.prop(data, "live")
    if data.living:
        layout.prop(data, "loop")
        row = layout.row()
        row.use_property_decorate = True
        row.prop(data, "air")
    layout.operator("muscle_rig.clear_frames", icon="TRASH")
