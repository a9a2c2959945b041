"""Transfer: the source, the options, and the target's feature points beside a diagram of where they belong."""

import bpy
from bpy.props import BoolProperty, PointerProperty
from bpy.types import Object, PropertyGroup, UILayout, WindowManager
from bpy.utils import previews

from ..core.transfer.diagram import diagram
from ..scene.face import feature_handles
from ..scene.session import session
from ..scene.transfer.properties import transfer_options
from .base import FacePanel, paragraph

_DIAGRAM_PIXELS = 256


class TransferSettings(PropertyGroup):
    """They last until another file is opened."""

    __annotations__ = transfer_options() | {
        "mirror": BoolProperty(name="Mirror", description="Place both sides with one click")
    }


class TransferPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_transfer"
    bl_label = "Transfer"

    def draw_face(self, layout: UILayout, face: Object) -> None:
        settings = bpy.context.window_manager.muscle_rig_transfer
        layout.prop_search(settings, "source", bpy.context.scene, "objects")
        if not settings.source:
            paragraph(layout, "Without one, the sample face gives its 52 ARKit keys.", "INFO")
        for name in (
            "what",
            *(("only", "link") if settings.what == "KEYS" else ()),
            "replace",
            "if_sealed",
            "model_path",
        ):
            layout.prop(settings, name)
        row = layout.row()
        row.scale_y = 1.5
        button = row.operator("muscle_rig.transfer", icon="SHAPEKEY_DATA")
        for name in transfer_options():
            setattr(button, name, getattr(settings, name))


class PointsPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_transfer_points"
    bl_parent_id = TransferPanel.bl_idname
    bl_label = "Feature Points"

    def draw_face(self, layout: UILayout, face: Object) -> None:
        settings, shown = bpy.context.window_manager.muscle_rig_transfer, feature_handles.are_shown(face)
        row = layout.row(align=True)
        button = row.operator("muscle_rig.edit_feature_points", icon="EMPTY_AXIS", depress=shown)
        button.show, button.source, button.model_path = not shown, settings.source, settings.model_path
        row.operator("muscle_rig.reset_feature_points", text="", icon="LOOP_BACK")
        row.operator("muscle_rig.load_feature_points", text="", icon="IMPORT")
        row.operator("muscle_rig.save_feature_points", text="", icon="EXPORT")
        if shown:
            chosen = next((n for n, h in feature_handles.handles(face).items() if h == bpy.context.active_object), "")
            layout.template_icon(_diagram_icon(chosen), scale=10)
            paragraph(layout, chosen or "Drag the points that are wrong, or place them by clicking.", "INFO")
            row = layout.row(align=True)
            row.operator(
                "muscle_rig.place_feature_points", text="Place", icon="RESTRICT_SELECT_OFF"
            ).mirror = settings.mirror
            row.prop(settings, "mirror", text="", icon="MOD_MIRROR")
            layout.operator("muscle_rig.mirror_feature_points")


def _diagram_icon(chosen: str) -> int:
    if chosen not in session.diagrams:
        preview = session.diagrams.new(chosen)
        preview.image_size = _DIAGRAM_PIXELS, _DIAGRAM_PIXELS
        preview.image_pixels_float.foreach_set(diagram(chosen, _DIAGRAM_PIXELS).ravel())
    return session.diagrams[chosen].icon_id


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (TransferSettings, TransferPanel, PointsPanel)
)


def register() -> None:
    _register_classes()
    WindowManager.muscle_rig_transfer = PointerProperty(type=TransferSettings)
    session.diagrams = previews.new()


def unregister() -> None:
    previews.remove(session.diagrams)
    del WindowManager.muscle_rig_transfer
    _unregister_classes()
