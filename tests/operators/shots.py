"""What the operators' tests share: a short performance, and ways to look at the result. Lengths are in mm."""

import re

import bpy
import numpy as np

from characters import keys_of, local, moved
from muscle_rig.scene.playback import staleness
from muscle_rig.scene.session import session
from muscle_rig.scene.simulation import watcher
from sample_scenes.objects import activate

POSES = {1: {}, 2: {"mouthPucker": 1.0}, 3: {"mouthSmileLeft": 1.0}, 4: {"mouthPucker": 0.5, "jawOpen": 0.4}}
PUCKER, SMILE, MIX = 2, 3, 4
VISIBLE = 0.1
EXACT = 1e-3

ops = bpy.ops.muscle_rig


def reopen(path, name="Face"):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.data.objects[name]


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def load_character(path, link):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 4
    with bpy.data.libraries.load(str(path), link=link) as (_, wanted):
        wanted.collections = ["Character"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    return wanted.collections[0]


def override(path):
    linked = load_character(path, link=True)
    scene = bpy.context.scene
    collection = linked.override_hierarchy_create(scene, bpy.context.view_layer)
    if linked.name in scene.collection.children and scene.user_of_id(linked):
        scene.collection.children.unlink(linked)
    activate(collection.objects["skin"])
    return collection.objects["skin"]


def keyframe(face, name, frame, value):
    keys_of(face)[name].value = value
    keys_of(face)[name].keyframe_insert("value", frame=frame)


def exaggerate(face, name):
    key, basis = keys_of(face)[name], key_points(keys_of(face)[0])
    key.data.foreach_set("co", (basis + 1.2 * (key_points(key) - basis)).ravel())
    face.data.update()


def evaluated(obj):
    obj = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return 1000 * moved(obj.matrix_world, local(obj))


def correction(obj, frame=None, subframe=0.0):
    """What the modifier adds to the plain keys, (V, 3)."""
    if frame is not None:
        bpy.context.scene.frame_set(frame, subframe=subframe)
    corrected = evaluated(obj)
    modifier = next(modifier for modifier in obj.modifiers if modifier.type == "NODES")
    with session.unwatched():
        modifier.show_viewport = False
        plain = evaluated(obj)
        modifier.show_viewport = True
        bpy.context.view_layer.update()
    return corrected - plain


def size(offsets):
    return np.linalg.norm(offsets, axis=1).max()


def frames_in_state(face, state):
    return [frame for frame, found in staleness.states_by_frame(face).items() if found == state]


def stale_frames(face):
    """As the panel has them once the artist pauses."""
    bpy.context.view_layer.update()
    watcher.check_all_frames(face, bpy.context.scene)
    return frames_in_state(face, staleness.STALE)


def solved_count(capfd, **arguments):
    """Simulate, and read from the report how many poses that solved."""
    capfd.readouterr()
    ops.simulate(**arguments)
    return int(re.search(r"poses solved: (\d+)", capfd.readouterr().out)[1])


def curves(owner):
    animation = owner.animation_data
    if bpy.app.version < (4, 4):
        return animation.action.fcurves
    return animation.action.layers[0].strips[0].channelbag(animation.action_slot).fcurves


def step(*owners):
    for point in (point for owner in owners for curve in curves(owner) for point in curve.keyframe_points):
        point.interpolation = "CONSTANT"


def snapshot():
    """All that the artist owns, and the name of every datablock."""
    kinds = ("objects", "meshes", "node_groups", "materials", "actions", "scenes", "collections")
    names = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}
    return names, bpy.context.scene.frame_current, [_object_state(obj) for obj in bpy.data.objects]


def _object_state(obj):
    state = [_animation(obj), [(m.name, m.type, m.is_active) for m in obj.modifiers], obj.vertex_groups.keys()]
    if obj.type == "MESH":
        mesh, keys = obj.data, obj.data.shape_keys
        weights = [[(group.group, group.weight) for group in vertex.groups] for vertex in mesh.vertices]
        state += [local(obj).tobytes(), sorted(mesh.attributes.keys()), weights]
        if keys:
            state += [_animation(keys), [(key.name, key.value, key_points(key).tobytes()) for key in keys.key_blocks]]
    return state


def key_points(key):
    points = np.empty((len(key.data), 3), np.float32)
    key.data.foreach_get("co", points.ravel())
    return points


def _animation(owner):
    animation = owner.animation_data
    if animation is None:
        return None
    keyframes = [
        (curve.data_path, [tuple(point.co) for point in curve.keyframe_points])
        for curve in (curves(owner) if animation.action else ())
    ]
    return keyframes, [(curve.data_path, curve.driver.expression) for curve in animation.drivers]


def add_ball(face, location, radius=0.012):
    """A collider, in a new collection."""
    props = face.muscle_rig.colliders = bpy.data.collections.new("Props")
    bpy.context.scene.collection.children.link(props)
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3, radius=radius, location=location)
    ball = bpy.context.object
    ball.users_collection[0].objects.unlink(ball)
    props.objects.link(ball)
    activate(face)
    return ball
