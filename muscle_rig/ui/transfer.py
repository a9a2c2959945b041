"""Transfer and its options; and the feature points, beside a diagram of where they belong."""

import bpy
from bpy.props import BoolProperty, PointerProperty
from bpy.types import Object, PropertyGroup, UILayout, WindowManager
from bpy.utils import previews

from ..core.transfer.diagram import diagram
from ..scene.face import feature_handles
from ..scene.rig.rigged import is_rigged
from ..scene.session import session
from ..scene.transfer.properties import transfer_options
from .base import paragraph

_DIAGRAM_PIXELS = 256


class TransferSettings(PropertyGroup):
    """They last until another file is opened."""

    __annotations__ = transfer_options() | {
        "mirror": BoolProperty(name="Mirror", description="Place both sides with one click")
    }


def draw(layout: UILayout, face: Object) -> None:
    settings = bpy.context.window_manager.muscle_rig_transfer
    paragraph(layout, "Gives this face the keys of another.")
    layout.prop_search(settings, "source", bpy.context.scene, "objects")
    if not settings.source:
        paragraph(layout, "Without one, the sample face gives its 52 ARKit keys.")
    for name in (
        "what",
        *(("only", "link") if settings.what == "KEYS" else ()),
        "replace",
        "if_sealed",
        "model_path",
    ):
        layout.prop(settings, name)
    button = layout.operator("muscle_rig.transfer", icon="SHAPEKEY_DATA")
    for name in transfer_options():
        setattr(button, name, getattr(settings, name))


def draw_points(layout: UILayout, face: Object) -> None:
    settings, shown = bpy.context.window_manager.muscle_rig_transfer, feature_handles.are_shown(face)
    row = layout.row(align=True)
    button = row.operator("muscle_rig.edit_feature_points", text="Show Points", icon="EMPTY_AXIS", depress=shown)
    button.show, button.source, button.model_path = not shown, settings.source, settings.model_path
    row.operator("muscle_rig.reset_feature_points", text="", icon="LOOP_BACK")
    row.operator("muscle_rig.load_feature_points", text="", icon="IMPORT")
    row.operator("muscle_rig.save_feature_points", text="", icon="EXPORT")
    if shown:
        chosen = next((n for n, h in feature_handles.handles(face).items() if h == bpy.context.active_object), "")
        layout.template_icon(_diagram_icon(chosen), scale=10)
        paragraph(layout, chosen or "With every key at 0, drag the points that are wrong, or Place them.", lines=2)
        row = layout.row(align=True)
        row.operator(
            "muscle_rig.place_feature_points", text="Place", icon="RESTRICT_SELECT_OFF"
        ).mirror = settings.mirror
        row.prop(settings, "mirror", text="", icon="MOD_MIRROR")
        layout.operator("muscle_rig.mirror_feature_points")
        if is_rigged(face):
            layout.operator("muscle_rig.build", text="Apply", icon="CHECKMARK")


def _diagram_icon(chosen: str) -> int:
    if chosen not in session.diagrams:
        preview = session.diagrams.new(chosen)
        preview.image_size = _DIAGRAM_PIXELS, _DIAGRAM_PIXELS
        preview.image_pixels_float.foreach_set(diagram(chosen, _DIAGRAM_PIXELS).ravel())
    return session.diagrams[chosen].icon_id


def register() -> None:
    bpy.utils.register_class(TransferSettings)
    WindowManager.muscle_rig_transfer = PointerProperty(type=TransferSettings)
    session.diagrams = previews.new()


def unregister() -> None:
    previews.remove(session.diagrams)
    del WindowManager.muscle_rig_transfer
    bpy.utils.unregister_class(TransferSettings)
