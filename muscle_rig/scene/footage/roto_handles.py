"""Curve objects in front of the camera, which the artist shapes with Blender's own tools."""

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.footage.camera import Camera
from ...core.footage.outlines import joined
from ...core.geometry.alignment import transformed
from ..blender import storage
from ..blender.meshes import gather

_NAME, _SHAPE, _FORMER = "muscle_rig_roto", "muscle_rig_shape", "muscle_rig_formerly_active"
_MOST_HANDLES = 20
_MOVED = 0.05  # pixels


def is_handle(obj: Object | None) -> bool:
    return obj is not None and obj.type == "CURVE" and _NAME in obj


def handles(scene: Scene) -> dict[str, Object]:
    return {obj[_NAME]: obj for obj in (scene.camera.children if scene.camera else ()) if is_handle(obj)}


def show(context: Context, camera: Camera, outlines: dict[str, Floats]) -> None:
    """In Edit Mode, in place of any that are shown. outlines: in the pixels of the picture."""
    hide(context)
    scene, objects = context.scene, context.view_layer.objects
    _leave_mode(context)
    for obj in list(objects.selected):
        obj.select_set(False)
    former = objects.active.name if objects.active else ""
    depth = np.sqrt(scene.camera.data.clip_start * min(scene.camera.data.clip_end, 1e3 * scene.camera.data.clip_start))
    to_local = np.linalg.inv(scene.camera.matrix_world)
    for name, pixels in outlines.items():
        pixels = pixels[:: -(-len(pixels) // _MOST_HANDLES)]
        obj = bpy.data.objects.new(
            f"Roto {name}", _bezier(name, transformed(to_local, camera.unproject(pixels, depth)))
        )
        obj[_NAME], obj[_FORMER] = name, former
        obj.parent, obj.show_in_front, obj.hide_render = scene.camera, True, True
        scene.collection.objects.link(obj)
        obj.select_set(True)
        objects.active = obj
    context.view_layer.update()
    settle(scene, read(scene, camera))
    with context.temp_override(active_object=objects.active):
        bpy.ops.object.mode_set(mode="EDIT")


def hide(context: Context) -> None:
    objects = context.view_layer.objects
    if is_handle(objects.active):
        _leave_mode(context)
        objects.active = objects.get(objects.active.get(_FORMER, ""))
        if objects.active:
            objects.active.select_set(True)
    for obj in [obj for obj in context.scene.objects if is_handle(obj)]:
        data = obj.data
        bpy.data.objects.remove(obj)
        storage.release(data)


def read(scene: Scene, camera: Camera) -> dict[str, Floats]:
    """Each outline that has points, as the camera sees it."""
    outlines = {}
    for name, obj in handles(scene).items():
        strokes = _strokes(obj)
        if len(strokes) > 2:
            raise RigError(f'"{obj.name}" has {len(strokes)} strokes. Leave one loop, or an upper and a lower edge.')
        if any((transformed(camera.from_world, stroke)[:, 2] <= 0).any() for stroke in strokes):
            raise RigError(f'"{obj.name}" lies behind the camera. Draw it in the camera\'s view.')
        if strokes := [camera.project(stroke) for stroke in strokes]:
            outlines[name] = joined(*strokes) if len(strokes) == 2 else strokes[0]
    return outlines


def settle(scene: Scene, outlines: dict[str, Floats]) -> None:
    """Remember the outlines, for `is_touched`."""
    for name, outline in outlines.items():
        handles(scene)[name][_SHAPE] = outline.ravel().tolist()


def is_touched(obj: Object, outline: Floats) -> bool:
    settled = np.array(obj.get(_SHAPE, ()))
    return settled.size != outline.size or bool(np.abs(settled - outline.ravel()).max() > _MOVED)


def _leave_mode(context: Context) -> None:
    active = context.view_layer.objects.active
    if active and active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def _bezier(name: str, points: Floats) -> bpy.types.Curve:
    data = bpy.data.curves.new(f"Roto {name}", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("BEZIER")
    spline.use_cyclic_u = True
    spline.bezier_points.add(len(points) - 1)
    for number, (handle, point) in enumerate(zip(spline.bezier_points, points)):
        handle.co = point
        handle.handle_left_type = handle.handle_right_type = "VECTOR" if number in (0, len(points) // 2) else "AUTO"
    return data


def _strokes(obj: Object) -> list[Floats]:
    """In world space, whatever the kind of spline."""
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = shown.to_mesh()
    try:
        if mesh is None or not mesh.vertices:
            return []
        if mesh.polygons:
            raise RigError(f'"{obj.name}" has a surface. Take away its Fill, Extrude and Bevel.')
        points = gather(mesh.vertices, "co", np.float32, 3)
        edges = gather(mesh.edges, "vertices", np.int32, 2)
    finally:
        shown.to_mesh_clear()
    continued = edges[np.ptp(edges, axis=1) == 1].max(1)
    return np.split(transformed(np.array(shown.matrix_world), points), np.setdiff1d(range(1, len(points)), continued))
