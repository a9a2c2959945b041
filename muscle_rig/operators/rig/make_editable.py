"""Blender locks the meshes of a new library override, and with them all our settings."""

from bpy.types import Context, Object

from ...scene.rig.overrides import make_editable
from ...scene.rig.rigged import own_parts
from ..base import FaceOperator


class MakeEditable(FaceOperator):
    bl_idname = "muscle_rig.make_editable"
    bl_label = "Edit in This Shot"
    bl_description = "Let this file change the linked character's settings. The asset is not changed"
    bl_options = {"UNDO", "INTERNAL"}
    needs_rig = True

    def apply(self, context: Context, face: Object) -> None:
        for part in own_parts(face):
            make_editable(part)
        face.update_tag()
