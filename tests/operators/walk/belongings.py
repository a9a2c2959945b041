"""What the artist owns, and which of it each operator is there to change."""

import re
from collections import defaultdict

import bpy
import numpy as np

from characters import local
from muscle_rig.scene.blender.helpers import TAG
from muscle_rig.scene.blender.meshes import gather
from muscle_rig.scene.face.shape_keys import BAKED
from muscle_rig.scene.footage import roto_handles

_ACTING = {"playing", "placement"}
# All others may change nothing. Nothing at all may change a mesh, a key's shape, a driver or an Action.
PURPOSES = {
    **dict.fromkeys(("try_it", "import_capture", "capture_video", "refine_video"), _ACTING),
    **dict.fromkeys(("fit_scan", "fit_plate", "calibrate_plate"), _ACTING),
    "add_wrinkle_bump": {"material"},
    "transfer": {"playing"},  # of the keys that it adds
    "sample_drivers": {"playing"},  # of the driven keys, in a copy of the Action
}


def belongings(objects):
    """By kind and name. Adding to them is no harm."""
    found = {}
    for obj in objects:
        found["placement", obj.name] = _placement(obj)
        found["modifiers", obj.name] = [(m.name, m.show_render) for m in obj.modifiers if m.type != "NODES"]
        keys = getattr(obj.data, "shape_keys", None)
        for number, owner in enumerate((obj, keys)):
            found |= _animation(owner, f"{obj.name} {number}")
        if obj.type == "MESH":
            found |= _mesh(obj)
        for key in keys.key_blocks if keys else ():
            if not key.name.startswith(BAKED):
                state = key.mute, key.slider_min, key.slider_max, key.vertex_group, key.relative_key.name
                found["key", obj.name, key.name] = state, gather(key.points, "co", np.float32, 3).tobytes()
    return found


def actions_of(objects):
    """But for the copies that a bake plays."""
    owners = (owner for obj in objects for owner in (obj, getattr(obj.data, "shape_keys", None)))
    playing = (owner.animation_data.action for owner in owners if owner and owner.animation_data)
    return [action for action in playing if action and not re.search(r" (baked|sampled)\b", action.name)]


def keyframes(action):
    if bpy.app.version < (4, 4):
        curves = action.fcurves
    else:
        curves = [c for layer in action.layers for s in layer.strips for bag in s.channelbags for c in bag.fcurves]
    own = [curve for curve in curves if not _is_ours(curve)]
    return sorted((c.data_path, c.array_index, [tuple(point.co) for point in c.keyframe_points]) for c in own)


def artists_objects():
    """Not our helpers, nor the empty that Keyframe Activations writes anew."""
    scene = bpy.context.scene
    curves = roto_handles.handles(scene).values()
    return [obj for obj in scene.objects if not (TAG in obj or obj in curves or " Activations" in obj.name)]


def _is_ours(curve):
    return BAKED in curve.data_path or curve.data_path.startswith('modifiers["Muscle Rig')


def _placement(obj):
    is_played = obj.animation_data and obj.animation_data.action
    return obj.parent and obj.parent.name, None if is_played else np.round(obj.matrix_basis, 6).tolist()


def _animation(owner, name):
    if not (owner and owner.animation_data):
        return {}
    action, drivers = owner.animation_data.action, owner.animation_data.drivers
    found = {("driver", name, d.data_path): d.driver.expression for d in drivers if not _is_ours(d)}
    return found | ({("playing", name): played} if action and (played := keyframes(action)) else {})


def _mesh(obj):
    found = {("mesh", obj.name): (local(obj).tobytes(), len(obj.data.polygons))}
    if obj.vertex_groups:
        weights = defaultdict(list)
        for vertex in (obj.data.vertices[number] for number in range(0, len(obj.data.vertices), 41)):
            for member in vertex.groups:
                weights[member.group].append((vertex.index, member.weight))
        found |= {("group", obj.name, group.name): weights[group.index] for group in obj.vertex_groups}
    for material in filter(None, obj.data.materials):
        found["material", material.name] = sorted(material.node_tree.nodes.keys()) if material.node_tree else None
    return found
