"""Lights and a camera for a head that is in metres, with Z up and -Y front."""

import math
from collections.abc import Sequence

import bpy
from bpy.types import ID, Collection, Object
from mathutils import Euler, Vector

LENS, SENSOR = 100, 36  # mm
# Yaw and pitch in degrees, strength as a sun, colour.
LIGHTS = {
    "Key": (-30, 32, 3.0, (1, 0.96, 0.9)),
    "Fill": (55, 0, 0.8, (0.85, 0.92, 1)),
    "Rim": (145, 25, 1.2, (1, 1, 1)),
}
_LAMP_DISTANCE, _LAMP_RADIUS = 1.2, 0.2


def add_lamps(collection: Collection, target: Sequence[float]) -> None:
    """Near the head, so that the rest of the scene is lit much as it was."""
    for name, (yaw, pitch, strength, colour) in LIGHTS.items():
        lamp = bpy.data.lights.new(name, "POINT")
        lamp.energy = 4 * math.pi * _LAMP_DISTANCE**2 * strength
        lamp.color, lamp.shadow_soft_size = colour, _LAMP_RADIUS
        place(linked(lamp, collection), target, _LAMP_DISTANCE, yaw, pitch)


def add_camera(collection: Collection) -> Object:
    camera = bpy.data.cameras.new("Camera")
    camera.lens, camera.sensor_width, camera.clip_start, camera.display_size = LENS, SENSOR, 0.01, 0.03
    return linked(camera, collection)


def linked(data: ID, collection: Collection) -> Object:
    obj = bpy.data.objects.new(data.name, data)
    collection.objects.link(obj)
    return obj


def place(obj: Object, target: Sequence[float], distance: float, yaw: float, pitch: float) -> None:
    """Point a camera or a light at the target."""
    turn = Euler((math.radians(90 - pitch), 0, math.radians(yaw)))
    obj.rotation_euler = turn
    obj.location = Vector(target) + turn.to_matrix() @ Vector((0, 0, distance))
