"""Everything that an artist owns in a file, as plain values that can be compared."""

import bpy
import numpy as np

import characters as c
from operators.shots import curves, key_points

_CHANGING = {"rna_type", "execution_time"}
_COLLECTIONS = ("objects", "meshes", "shape_keys", "armatures", "node_groups", "materials", "actions", "collections")


def snapshot():
    names = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in _COLLECTIONS}
    return names | {obj.name: _object(obj) for obj in bpy.data.objects}


def _object(obj):
    state = {
        "matrix": np.array(obj.matrix_basis).tobytes(),
        "properties": sorted(obj.keys()),
        "modifiers": [_settings(modifier) for modifier in obj.modifiers],
        "groups": [_settings(group) for group in obj.vertex_groups],
        "animation": _animation(obj),
    }
    return state | (_mesh(obj) if obj.type == "MESH" else {})


def _mesh(obj):
    mesh, keys = obj.data, obj.data.shape_keys
    corners = np.empty(len(mesh.loops), np.int32)
    mesh.loops.foreach_get("vertex_index", corners)
    weighted = mesh.vertices if obj.vertex_groups else ()
    return {
        "mesh": (c.local(obj).tobytes(), corners.tobytes(), len(mesh.polygons), sorted(mesh.attributes.keys())),
        "weights": [[(item.group, item.weight) for item in vertex.groups] for vertex in weighted],
        "keys": keys and [(_settings(key), key_points(key).tobytes()) for key in keys.key_blocks],
        "key animation": keys and _animation(keys),
    }


def _animation(owner):
    animation = owner.animation_data
    if animation is None:
        return None
    return (
        [_curve(curve) for curve in (curves(owner) if animation.action else ())],
        [(_curve(curve), _driver(curve.driver)) for curve in animation.drivers],
        [_settings(strip) for track in animation.nla_tracks for strip in track.strips],
    )


def _curve(curve):
    return curve.data_path, curve.array_index, curve.mute, [point.co[:] for point in curve.keyframe_points]


def _driver(driver):
    return _settings(driver), [_settings(target) for variable in driver.variables for target in variable.targets]


def _settings(struct):
    names = (p.identifier for p in struct.bl_rna.properties if p.type != "COLLECTION" and p.identifier not in _CHANGING)
    values = {name: getattr(struct, name) for name in names}
    return {name: getattr(value, "name", None) or repr(np.asarray(value).tolist()) for name, value in values.items()}
