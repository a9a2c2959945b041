"""The living tissue: a slider for each thing that it does, and its layers."""

from bpy.types import Context, Object, UILayout

from ..core.anatomy.layers import PAINTABLE
from ..operators.base import active_face
from ..scene.rig.rigged import properties
from .base import FacePanel, draw_settings, paragraph


class TissuePanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_tissue"
    bl_label = "Living Tissue"
    bl_options: set[str] = set()
    needs_rig = True

    def draw_face(self, layout: UILayout, face: Object) -> None:
        data = properties(face)
        if not data.living:
            paragraph(layout, "Keeps the sculpt, and adds weight, jiggle, touch and muscles that show.", "INFO")
            layout.use_property_split = False
            layout.prop_enum(data, "preset", "LIVING", text="Use Living Tissue")
            return
        layout.use_property_decorate = True
        draw_settings(layout, face, "age", "gravity", "inertia", "sticky_lips", "friction", "air", "loop")


class LayersPanel(FacePanel):
    bl_idname = "MUSCLERIG_PT_layers"
    bl_parent_id = TissuePanel.bl_idname
    bl_label = "Layers"
    needs_rig = True

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and properties(active_face(context)).living

    def draw_face(self, layout: UILayout, face: Object) -> None:
        for layer in PAINTABLE:
            row = layout.row(align=True)
            row.prop_search(properties(face), f"{layer}_group", face, "vertex_groups")
            row.operator("muscle_rig.paint_layer", text="", icon="BRUSH_DATA").layer = layer.upper()


CLASSES = (TissuePanel, LayersPanel)
