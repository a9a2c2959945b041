"""Remove the rig, or only its simulated frames."""

from bpy.types import Context, Object

from ...core.errors import RigError
from ...scene.blender.helpers import hand_over_active
from ...scene.overlays import before_and_after
from ...scene.rig.rigged import load_rigged
from ...scene.simulation.installation import clear_frames, uninstall
from ..base import FaceOperator


class Remove(FaceOperator):
    bl_idname = "muscle_rig.remove"
    bl_label = "Remove Rig"
    bl_description = "Remove the rig, its settings, its simulated frames and all else that it added"

    needs_local = True

    @classmethod
    def require(cls, face: Object) -> None:
        if not face.is_property_set("muscle_rig"):
            raise RigError(f'"{face.name}" has no rig to remove.')

    def apply(self, context: Context, face: Object) -> None:
        hand_over_active(face)
        before_and_after.hide(face)
        uninstall(face)


class ClearFrames(FaceOperator):
    bl_idname = "muscle_rig.clear_frames"
    bl_label = "Clear Frames"
    bl_description = "Discard the simulated frames, and keep the rig"
    needs_rig = True

    def apply(self, context: Context, face: Object) -> None:
        clear_frames(load_rigged(face), context.scene)
