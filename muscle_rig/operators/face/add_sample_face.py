"""Add > Mesh > Sample Face."""

import bpy
from bpy.props import BoolProperty
from bpy.types import Context

from ...core.errors import RigError
from ...core.face.sample_head import check_present
from ...scene.face.sample_face import add_sample_face
from ...scene.sample import staging
from ..base import check_idle


class AddSampleFace(bpy.types.Operator):
    bl_idname = "muscle_rig.add_sample_face"
    bl_label = "Sample Face"
    bl_description = "Add a life-size head with 52 ARKit shape keys, eyes and teeth, to try the add-on with"
    bl_options = {"UNDO"}

    staged: BoolProperty(
        name="Staged",
        description="Clear of other objects, with lamps, a camera, a finger and a few seconds of acting",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            check_idle()
            check_present()
            if context.mode != "OBJECT":
                raise RigError("Go to Object Mode.")
        except RigError as error:
            cls.poll_message_set(str(error))
            return False
        return True

    def execute(self, context: Context) -> set[str]:
        if self.staged:
            face = staging.add_staged_face(context.scene)
        else:
            face = add_sample_face()
            face.location = context.scene.cursor.location
        for other in context.selected_objects:
            other.select_set(False)
        face.select_set(True)
        context.view_layer.objects.active = face
        area = context.area if context.area and context.area.type == "VIEW_3D" else None
        if area and self.staged:
            staging.frame(area.spaces.active, face, area.width / area.height)
        elif area and context.region and context.region.type == "WINDOW":
            bpy.ops.view3d.view_selected()  # a head is a speck in the default view
        return {"FINISHED"}
