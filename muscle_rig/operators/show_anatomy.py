"""Show or hide the skull, the flesh and the muscles."""

from bpy.props import BoolProperty
from bpy.types import Context, Object

from ..scene import anatomy
from ..scene.helpers import hand_over_active
from ..scene.rigged import check_rigged
from .base import FaceOperator


class ShowAnatomy(FaceOperator):
    bl_idname = "muscle_rig.show_anatomy"
    bl_label = "Show Anatomy"
    bl_description = "Show the skull, the flesh and the muscles as objects. Muscles go from red to yellow as they pull"

    show: BoolProperty(name="Show", default=True, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, face: Object) -> None:
        check_rigged(face)

    def apply(self, context: Context, face: Object) -> None:
        hand_over_active(face)
        if self.show:
            anatomy.show(face, context.evaluated_depsgraph_get())
        else:
            anatomy.hide(face)
