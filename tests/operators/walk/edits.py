"""What an artist does between two presses."""

import bpy

from characters import keys_of
from muscle_rig.scene.face import feature_handles
from muscle_rig.scene.rig.rigged import is_rigged
from operators.shots import add_ball, exaggerate, keyframe
from operators.walk.belongings import artists_objects

_SETTINGS = {
    **dict.fromkeys(("softness", "influence", "gravity", "inertia", "sticky_lips", "wrinkles", "air"), (0, 0.5, 1)),
    "age": (20, 70),
    "preset": ("LIVING", "LIVING", "DEFAULT", "PAPER"),
    "contact": (True, True, False),
    "live": (False, False, False, True),
}


def scrub(face, chance):
    bpy.context.scene.frame_set(chance.randint(0, 5))


def animate(face, chance):
    if face.data.is_editable and face.data.shape_keys.is_editable:
        keyframe(face, chance.choice(["jawOpen", "mouthPucker"]), chance.randint(1, 4), chance.random())


def sculpt(face, chance):
    if face.data.is_editable and chance.random() < 0.2 and "mouthSmileLeft" in keys_of(face):
        exaggerate(face, "mouthSmileLeft")


def set_something(face, chance):
    name = chance.choice(list(_SETTINGS))
    setattr(face.muscle_rig, name, chance.choice(_SETTINGS[name]))


def move(face, chance):
    (face.parent or face).location.x = chance.random() * chance.choice([0, 0.05])


def add_prop(face, chance):
    if chance.random() < 0.3:
        add_ball(face, (chance.choice([0.05, 2]), -0.02, -0.04))


def drag_a_point(face, chance):
    if handles := sorted(feature_handles.handles(face).items()):
        chance.choice(handles)[1].location.z += chance.choice([0.001, 0.001, 0.05])


def delete_something(face, chance):
    """Anything but a face: a helper of ours, a prop, the camera, the scan."""
    own, parts = artists_objects(), [member.object for member in face.muscle_rig.members]
    ours = [obj for obj in bpy.context.scene.objects if obj not in own]
    others = [obj for obj in own if not (is_rigged(obj) or obj in (face, face.parent, *parts) or obj.override_library)]
    if doomed := others if chance.random() < 0.05 else ours:
        bpy.data.objects.remove(chance.choice(sorted(doomed, key=lambda obj: obj.name)))


EDITS = scrub, scrub, animate, sculpt, set_something, set_something, move, add_prop, drag_a_point, delete_something
