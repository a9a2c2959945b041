"""Add and delete the rows by which the artist says what is teeth, eyes or hair."""

from bpy.props import IntProperty
from bpy.types import Context, Object

from ...core.errors import RigError
from ...scene.rig.rigged import properties
from ..base import FaceOperator


class AddPart(FaceOperator):
    bl_idname = "muscle_rig.add_part"
    bl_label = "Add Part"
    bl_description = "Say what an object or a vertex group is, where Build took it for something else"

    needs_local = True

    def apply(self, context: Context, face: Object) -> None:
        selected = [obj for obj in context.view_layer.objects.selected if obj != face and obj.type == "MESH"]
        for obj in selected or [None]:
            properties(face).parts.add().object = obj


class RemovePart(FaceOperator):
    bl_idname = "muscle_rig.remove_part"
    bl_label = "Remove Part"
    bl_description = "Delete this row, and let Build decide"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(description="The row, from 0", min=0)

    needs_local = True

    def apply(self, context: Context, face: Object) -> None:
        if self.index >= len(properties(face).parts):
            raise RigError(f"There is no row {self.index} under Parts.")
        properties(face).parts.remove(self.index)
