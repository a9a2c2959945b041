"""The few sliders that change the look, and what the skin touches."""

from bpy.types import Object, UILayout

from ..scene.playback import display
from ..scene.rig.rigged import is_rigged, properties
from .base import draw_settings, paragraph


def draw_sliders(layout: UILayout, face: Object) -> None:
    if not is_rigged(face):
        paragraph(layout, "Once it is built, its age, weight, jiggle and wrinkles are set here.")
        return
    data = properties(face)
    if face.override_library and face.override_library.is_system_override:
        layout.operator("muscle_rig.make_editable", icon="LIBRARY_DATA_OVERRIDE")
    if modifier := display.find_modifier(face):
        layout.prop(*display.influence_property(modifier), text="Influence", slider=True)
    else:
        layout.prop(data, "influence")
    if data.living:
        draw_settings(layout, face, "age", "wrinkles", "gravity", "inertia", "sticky_lips")
        return
    draw_settings(layout, face, "age", "wrinkles", "keep_volume", "softness")
    row = layout.row()
    row.use_property_split = False
    row.prop_enum(data, "preset", "LIVING", text="Use Living Tissue", icon="FUND")


def draw_touch(layout: UILayout, face: Object) -> None:
    data = properties(face)
    layout.prop(data, "contact")
    column = layout.column()
    column.active = data.contact
    column.prop(data, "touch", text="Heads and Hands")
    if data.touch and is_rigged(face) and not data.is_in_shot:  # an older rig, or a script's
        column.operator("muscle_rig.simulate_shot", text="Start Touching")
    draw_settings(column, face, "colliders", *["friction"] * data.living)
