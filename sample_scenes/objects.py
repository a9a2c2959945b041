"""Make, select and animate objects with shape keys."""

from collections.abc import Mapping, Sequence

import bpy

from muscle_rig.core.arrays import Floats
from muscle_rig.scene.blender.meshes import new_keyed_object


def add_keyed_object(
    name: str, vertices: Floats, polygons: Sequence[Sequence[int]], keys: Mapping[str, Floats]
) -> bpy.types.Object:
    """Link a smooth mesh into the scene and activate it. keys: displacements (V, 3); their values start at 0."""
    obj = new_keyed_object(name, vertices, polygons, keys)
    bpy.context.scene.collection.objects.link(obj)
    activate(obj)
    return obj


def activate(obj: bpy.types.Object) -> None:
    """Make it the active and only selected object."""
    bpy.context.view_layer.update()
    for other in bpy.context.view_layer.objects:
        other.select_set(other == obj)
    bpy.context.view_layer.objects.active = obj


def animate(obj: bpy.types.Object, poses: Mapping[int, Mapping[str, float]]) -> None:
    """Keyframe a pose at each frame. A key that only other poses name is 0."""
    for name in sorted({name for pose in poses.values() for name in pose}):
        key = obj.data.shape_keys.key_blocks[name]
        for frame, pose in poses.items():
            key.value = pose.get(name, 0.0)
            key.keyframe_insert("value", frame=frame)
