"""Paint a layer of the living tissue."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object

from ...core.anatomy.layers import PAINTABLE, WRINKLE_MAPS
from ...core.errors import RigError
from ...scene.rig.layer_groups import layer_group
from ...scene.rig.rigged import load_rigged
from ..base import FaceOperator


class PaintLayer(FaceOperator):
    bl_idname = "muscle_rig.paint_layer"
    bl_label = "Paint Layer"
    bl_description = "Paint this layer in a vertex group, which starts as the layer is now"
    needs_rig = needs_local = True

    layer: EnumProperty(
        name="Layer",
        description="Which one",
        items=[(name.upper(), name.replace("_", " ").title(), "") for name in PAINTABLE + WRINKLE_MAPS],
    )

    @classmethod
    def require(cls, face: Object) -> None:
        if face.data.is_editmode:
            raise RigError("The face is in Edit Mode. Leave it first.")

    def apply(self, context: Context, face: Object) -> None:
        face.vertex_groups.active_index = face.vertex_groups.find(layer_group(load_rigged(face), self.layer.lower()))

    def invoke(self, context: Context, event: Event) -> set[str]:
        outcome, face = self.execute(context), self.subject(context)
        if outcome == {"FINISHED"} and context.active_object == face and face.visible_get():
            bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
        return outcome
