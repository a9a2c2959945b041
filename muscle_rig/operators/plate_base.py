"""Operators on the plate's curves need a camera, but no face."""

import bpy
from bpy.types import Context, Object

from ..scene import roto
from ..scene.plates import find_camera, find_footage
from .base import FaceOperator, check_idle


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
