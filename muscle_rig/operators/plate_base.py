"""Operators on the plate need a camera with footage, but no face."""

from bpy.types import Context, Operator

from ..core.errors import RigError
from ..scene import roto
from ..scene.plates import Plate, find_footage
from . import base


class PlateOperator(Operator):
    """A subclass writes `apply`."""

    bl_options = {"UNDO"}

    def apply(self, context: Context, plate: Plate) -> None:
        """Raise any `RigError` before changing anything."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            if base.running:
                raise RigError("Muscle Rig is still working. Wait for it, or press Esc.")
            find_footage(context.scene)
            roto.check_editable(context.scene.camera.data)
        except RigError as error:
            cls.poll_message_set(str(error))
            return False
        return True

    def execute(self, context: Context) -> set[str]:
        try:
            self.apply(context, Plate(context.scene))
        except RigError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}
