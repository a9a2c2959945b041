"""What the operators on footage need. Those on the plate's curves need a camera, but no face."""

import bpy
from bpy.types import Context, Object

from ...scene.footage import roto
from ...scene.footage.plate import find_camera, find_footage
from ...scene.rig.rigged import check_rigged
from ..base import FaceOperator, check_idle


class OnCamera:
    @classmethod
    def subject(cls, context: Context) -> Object:
        check_idle()
        return find_camera(context.scene)


class PlateOperator(OnCamera, FaceOperator):
    @classmethod
    def require(cls, camera: Object) -> None:
        find_footage(bpy.context.scene)
        roto.check_editable(camera.data)


def require_plate(face: Object) -> None:
    scene = bpy.context.scene
    find_footage(scene)
    roto.check_editable(scene.camera.data)
    check_rigged(face)
