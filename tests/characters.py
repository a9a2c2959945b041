"""The procedural head set up in Blender as artists set faces up, and Blender's own evaluation to compare with."""

import bpy
import numpy as np
from mathutils import Euler, Matrix

from heads import procedural_head, procedural_part_vertices
from muscle_rig.scene.face.poses import read_pose
from sample_scenes.objects import add_keyed_object

# name: (head of the bone, parent). The names say nothing, as they need not.
BONES = {
    "b0": ((0, 0.08, -0.4), None),
    "b1": ((0, 0.08, -0.2), "b0"),
    "b2": ((0, 0.08, -0.08), "b1"),
    "b3": ((0, 0.07, -0.02), "b2"),
    "b4": ((0.03, 0, 0.02), "b2"),
}
CHEST, NECK, HEAD, JAW, BROW = BONES


def piece(face, vertices, name, rename=str, empty_keys=False):
    """Some vertices of a face as an object of their own."""
    number = np.full(len(face.neutral), -1)
    number[vertices] = np.arange(len(vertices))
    triangles = number[face.triangles]
    keys = {rename(key): face.key(index)[vertices] for index, key in enumerate(face.key_names)}
    keys = {key: delta for key, delta in keys.items() if empty_keys or delta.any()}
    return add_keyed_object(name, face.neutral[vertices], triangles[(triangles >= 0).all(axis=1)].tolist(), keys)


def separate_head(prefix="", rename=str):
    """Skin, eyes, upper teeth and lower teeth."""
    return [
        piece(procedural_head(), vertices, prefix + name, str if name == "skin" else rename)
        for name, vertices in procedural_part_vertices().items()
    ]


def add_armature(name="Armature"):
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for bone_name, (head, parent) in BONES.items():
        bone = bones.new(bone_name)
        bone.head, bone.tail, bone.parent = head, np.add(head, (0, -0.02, 0.05)), bones.get(parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in armature.pose.bones:
        bone.rotation_mode = "XYZ"
    return armature


def paint(obj, name, weights):
    group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
    weights = np.broadcast_to(weights, len(obj.data.vertices))
    for vertex in np.flatnonzero(weights):
        group.add([int(vertex)], weights[vertex], "REPLACE")


def bind(obj, armature, weights):
    for name, values in weights.items():
        paint(obj, name, values)
    obj.parent = armature
    modifier = obj.modifiers.new("Armature", "ARMATURE")
    modifier.object = armature
    return modifier


def head_weights(points):
    """Smooth weights that add up to 1. Neck and chest reach only what is below the chin or behind the ears."""
    _, y, z = points.T
    body = np.maximum(((-0.12 - z) / 0.02).clip(0, 1), ((y - 0.09) / 0.03).clip(0, 1) * (z < -0.03))
    jaw = ((-0.06 - z) / 0.02).clip(0, 1) * ((0.07 - y) / 0.04).clip(0, 1) * (1 - body)
    brow = (1 - np.linalg.norm(points - (0.03, -0.01, 0.025), axis=1) / 0.025).clip(0, 1)
    return {CHEST: 0.3 * body, NECK: 0.7 * body, HEAD: 1 - body - jaw - brow, JAW: jaw, BROW: brow}


def hang(obj, armature, bone):
    """Parent the object to a bone, leaving it where it is."""
    bpy.context.view_layer.update()
    matrix = obj.matrix_world.copy()
    obj.parent, obj.parent_type, obj.parent_bone = armature, "BONE", bone
    bpy.context.view_layer.update()
    obj.matrix_world = matrix


def rigged_head(prefix=""):
    """The armature, and the parts: skin and upper teeth are skinned, eyes and lower teeth hang from bones."""
    skin, eyes, upper, lower = parts = separate_head(prefix)
    armature = add_armature(prefix + "Armature")
    bind(skin, armature, head_weights(local(skin)))
    bind(upper, armature, {HEAD: 1.0})
    hang(eyes, armature, HEAD)
    hang(lower, armature, JAW)
    return armature, parts


def keys_of(obj):
    return obj.data.shape_keys.key_blocks


def set_keys(parts, **values):
    for part in parts:
        for name, value in values.items():
            if part.data.shape_keys and name in keys_of(part):
                keys_of(part)[name].value = value


def pose_at_random(armature, seed):
    random = np.random.default_rng(seed)
    for bone in armature.pose.bones:
        bone.rotation_mode = "XYZ"
        bone.rotation_euler = random.uniform(-0.4, 0.4, 3)
        bone.location = random.uniform(-0.01, 0.01, 3)
        bone.scale = random.uniform(0.9, 1.1, 3)


def transform(location=(0, 0, 0), rotation=(0, 0, 0), scale=(1, 1, 1)):
    return Matrix.LocRotScale(location, Euler(rotation), scale)


def drive(owner, path, expression, index=-1, **variables):
    """Each variable is (an ID, a data path), or (an armature, a bone, a transform channel)."""
    curve = owner.driver_add(path, index)
    curve.driver.expression = expression
    for name, (source, *where) in variables.items():
        variable = curve.driver.variables.new()
        variable.name, variable.type = name, "SINGLE_PROP" if len(where) == 1 else "TRANSFORMS"
        target = variable.targets[0]
        if len(where) == 1:
            target.id_type, target.id, target.data_path = source.id_type, source, where[0]
        else:
            target.id, target.bone_target, target.transform_type = source, *where
            target.transform_space = "LOCAL_SPACE"
    return curve


def local(obj):
    points = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", points.ravel())
    return points.astype(float)


def moved(matrix, points):
    matrix = np.array(matrix, float)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def shown(parts):
    """The vertices that Blender shows, in the world."""
    evaluated = [part.evaluated_get(bpy.context.evaluated_depsgraph_get()) for part in parts]
    return np.concatenate([moved(part.matrix_world, local(part)) for part in evaluated])


def pose_of(parts, binding):
    return read_pose(parts, binding, bpy.context.evaluated_depsgraph_get())


def misses(parts, face, binding):
    """How far each vertex of our model is from Blender's."""
    pose = pose_of(parts, binding)
    return np.linalg.norm(moved(pose.to_world, face.positions(pose.weights, pose.bones)) - shown(parts), axis=1)
