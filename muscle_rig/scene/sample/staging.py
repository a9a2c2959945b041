"""The sample face as a newcomer gets it: clear of other objects, painted, lit, framed and acting."""

import math
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import Object, Scene, SpaceView3D
from mathutils import Euler, Vector

from ...core.arrays import Floats
from ...core.capture.gestures import find_gestures
from ...core.face.feature_points import NAMES, REFERENCE
from ...core.face.sample_head import PARTS, read_head
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface
from ..blender.meshes import triangles
from ..capture.turns import HeadTurns
from ..face.reading import read_face
from ..face.sample_face import add_sample_face
from ..rig.rigged import properties
from ..rig.settings import apply_preset
from ..session import start_timer
from ..skin.shading import add_to_material
from . import acting, finger, studio
from .painting import paint

# Metres from between the eyes.
_MIDDLE = Vector((0, 0.02, -0.025))
_ROOM = np.array([(-0.35, -0.3, -0.2), (0.2, 0.2, 0.15)])  # for the head, and its plain copy beside it
_PAST_SIDEBAR = Vector((0.05, 0, 0))
_HEIGHT, _WIDTH = 0.3, 0.58  # of the picture; a view is wide enough for two heads and the sidebar
_YAW, _PITCH = 6, 2
_TO_CANONICAL = np.diag([1000.0, 1000, 1000, 1])
_DRAWN = {"MESH", "CURVE", "CURVES", "SURFACE", "META", "FONT", "POINTCLOUD", "VOLUME"}


def add_staged_face(scene: Scene) -> Object:
    """In a collection of its own, with its lamps, camera and finger."""
    head, location, is_still = read_head(), _clear_place(scene), acting.is_still(scene.objects)
    collection = bpy.data.collections.new("Sample Face")
    scene.collection.children.link(collection)
    face = add_sample_face(collection)
    face.location, face.modifiers[0].levels = location, 2  # wrinkles need the vertices
    apply_preset(properties(face), "LIVING")
    paint(face, head)
    _shade_as_skin(face.data.materials[PARTS.index("skin")])

    studio.add_lamps(collection, location + _MIDDLE)
    camera = studio.add_camera(collection)
    camera.hide_set(True)  # or it would be drawn over the nose
    camera.data.sensor_fit, camera.data.sensor_height = "VERTICAL", studio.SENSOR
    studio.place(camera, location + _MIDDLE, _HEIGHT * studio.LENS / studio.SENSOR, _YAW, _PITCH)
    if scene.camera is None or (is_still and not bpy.data.filepath):  # Blender's own start-up camera sees a speck
        scene.camera = camera

    take, binding = acting.scene_take(scene), read_face([face])[1]
    turns = HeadTurns([face], binding, _TO_CANONICAL @ np.linalg.inv(binding.to_face[0]))
    curves = acting.key_weights([face], take, find_gestures(list(head.keys), None, ())) | turns.head_curves(take.head)
    skin = Surface(transformed(_TO_CANONICAL, head.vertices), triangles(face.data, _TO_CANONICAL))
    touch = finger.cheek(skin, REFERENCE[NAMES.index("mouth_corner.L")])
    assert touch is not None
    acting.act(curves | acting.add_collider(face, collection, take, touch, turns.to_world()), take, scene, is_still)
    return face


def frame(space: SpaceView3D, face: Object, aspect: float) -> None:
    """Look at it from the front, with its images and the sidebar shown. aspect: the view's width over its height."""
    view = space.region_3d
    view.view_perspective = "ORTHO"  # from so near, the viewport's wide lens would distort a face
    view.view_location = face.location + _MIDDLE + _PAST_SIDEBAR
    view.view_rotation = Euler((math.radians(90 - _PITCH), 0, math.radians(_YAW))).to_quaternion()
    view.view_distance = max(_WIDTH, _HEIGHT * aspect) / min(aspect, 1) * space.lens / (2 * studio.SENSOR)
    space.show_region_ui = True
    start_timer(_show_tab, 0.3)  # the sidebar has no tabs until it is drawn
    if space.shading.type == "SOLID" and space.shading.color_type == "MATERIAL":
        space.shading.color_type = "TEXTURE"


def _show_tab() -> None:
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    for region in (region for area in areas if area.type == "VIEW_3D" for region in area.regions):
        with suppress(AttributeError, TypeError):  # all but a sidebar that is shown
            region.active_panel_category = "Muscle Rig"
            region.tag_redraw()


def _shade_as_skin(material: bpy.types.Material) -> None:
    inputs = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    inputs["Subsurface Weight"].default_value, inputs["Subsurface Scale"].default_value = 0.5, 0.002
    inputs["Subsurface Radius"].default_value = 1, 0.4, 0.25
    add_to_material(material)


def _clear_place(scene: Scene) -> Vector:
    """The 3D cursor, or the first place above it that no object's bounds reach into."""
    place = np.array(scene.cursor.location)
    bounds = [_bounds(obj) for obj in bpy.context.evaluated_depsgraph_get().objects if obj.type in _DRAWN]
    for low, high in sorted(bounds, key=lambda own: own[0, 2]):
        if (low < place + _ROOM[1]).all() and (high > place + _ROOM[0]).all():
            place[2] = high[2] - 2 * _ROOM[0, 2]
    return Vector(place)


def _bounds(obj: Object) -> Floats:
    corners = transformed(np.array(obj.matrix_world), np.array(obj.bound_box))
    return np.array([corners.min(axis=0), corners.max(axis=0)])
