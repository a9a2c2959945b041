"""Living tissue beside the plain keys. Each scene leaves build/NAME.blend and .png, and those that move a .gif.

python tools/run.py python -m sample_scenes.living [head_shake lying_down finger_drag parting_lips air muscles]
"""

import sys
from collections.abc import Mapping, Sequence
from math import pi, radians, sin

import bpy
from mathutils import Vector
from PIL import Image

from muscle_rig.scene.playback.display import find_modifier
from muscle_rig.scene.sample.finger import add_finger

from .before_and_after import BUILD, empty_scene_with_add_on, save_scene, simulate
from .objects import animate
from .sample_face import add_sample_face, draw_brows
from .sheet import labelled_sheet, tiled
from .studio import Shot, render, set_stage

PIXELS, SAMPLES = 320, 8
FRONT = Shot(target=(0, 0, -0.045), width=0.165)
LOWER_FACE = Shot(target=(0.005, 0, -0.055), width=0.14, yaw=6)
MOUTH = Shot(target=(0, -0.024, -0.069), width=0.075, yaw=8)
ROWS = "Plain keys", "Living tissue"


def head_shake(face: bpy.types.Object) -> None:
    """A hard shake, four times a second, with the mouth slack."""
    scene = bpy.context.scene
    scene.frame_end, face.muscle_rig.age = 22, 45
    face.data.shape_keys.key_blocks["jawOpen"].value = 0.12
    neck = bpy.data.objects.new("Neck", None)
    scene.collection.objects.link(neck)
    neck.location, face.location, face.parent = (0, 0.07, 0), (0, -0.07, 0), neck
    for frame in range(1, scene.frame_end + 1):
        time = (frame - 1) / scene.render.fps
        neck.rotation_euler.z = radians(22) * sin(2 * pi * 4 * time) * min(6 * time, 1) * (time < 0.625)
        neck.keyframe_insert("rotation_euler", frame=frame)
    _compare("head_shake", face, FRONT, {8: "Turning left", 11: "Turning right", 16: "Stopped dead"})


def lying_down(face: bpy.types.Object) -> None:
    """The camera and the lights turn with the head, so that only the flesh differs."""
    turns = {"On the back": (-pi / 2, 0, 0), "On the left side": (0, pi / 2, 0), "Face down": (pi / 2, 0, 0)}
    scene = bpy.context.scene
    scene.frame_end, face.muscle_rig.inertia = len(turns), 0
    for obj in scene.objects:
        obj.parent = face if obj != face else None
    for frame, turn in enumerate(turns.values(), 1):
        face.rotation_euler = turn
        face.keyframe_insert("rotation_euler", frame=frame)
    frames, ages = range(1, len(turns) + 1), (25, 70)
    rows = [render(FRONT, frames)]
    for age in ages:
        face.muscle_rig.age = age
        simulate(face)
        rows.append(render(FRONT, frames))
    save_scene("lying_down", FRONT, 1)
    labels = ROWS[0], *(f"At {age}" for age in ages)
    labelled_sheet(list(zip(labels, rows)), list(turns)).save(BUILD / "lying_down.png")


def finger_drag(face: bpy.types.Object) -> None:
    scene = bpy.context.scene
    scene.frame_end, face.muscle_rig.colliders = 22, bpy.data.collections.new("Props")
    scene.collection.children.link(face.muscle_rig.colliders)
    finger, outward = add_finger(face.muscle_rig.colliders), Vector((0.8, -0.55, -0.1)).normalized()
    finger.rotation_euler = outward.to_track_quat("Z", "Y").to_euler()
    # By frame: the height on the cheek, and how far the tip is above the skin.
    path = {1: (-0.068, 0.01), 6: (-0.068, -0.01), 12: (-0.05, -0.01), 18: (-0.082, -0.009), 22: (-0.082, 0.015)}
    for frame, (height, clearance) in path.items():
        _, touch, _, _ = face.ray_cast(Vector((0.031, 0, height)) + outward, -outward)
        finger.location = touch + clearance * outward
        finger.keyframe_insert("location", frame=frame)
    _compare("finger_drag", face, LOWER_FACE, {6: "Pressed", 12: "Drawn up", 18: "Drawn down"})


def parting_lips(face: bpy.types.Object) -> None:
    bpy.context.scene.frame_end = 20
    animate(face, {1: {"mouthClose": 0.06}, 4: {"mouthClose": 0.06}, 20: {"jawOpen": 0.3}})
    _compare("parting_lips", face, MOUTH, {10: "Still joined", 12: "The middle lets go", 14: "The corners follow"})


def air(face: bpy.types.Object) -> None:
    bpy.context.scene.frame_end = 12
    for frame, pressure in (1, 0), (5, 1), (12, -1):
        face.muscle_rig.air = pressure
        face.muscle_rig.keyframe_insert("air", frame=frame)
    _compare("air", face, LOWER_FACE, {5: "Puffed", 12: "Sucked in"})


def muscles(face: bpy.types.Object) -> None:
    """Each muscle pulls alone, on both sides."""
    draw_brows(face)
    bpy.ops.muscle_rig.build(quality="NORMAL")
    names = [muscle.name[:-2] for muscle in face.muscle_rig.muscles if muscle.name.endswith(".L")]
    bpy.context.scene.frame_end = len(names) + 1
    for muscle in face.muscle_rig.muscles:
        own = names.index(muscle.name[:-2]) + 2
        for frame in own - 1, own, own + 1:
            muscle.extra_activation = float(frame == own)
            muscle.keyframe_insert("extra_activation", frame=frame)
    simulate(face)
    shot = Shot(target=(0, 0, -0.03), width=0.18, yaw=10)
    save_scene("muscles", shot, 1)
    labels = [ROWS[0], *(name.replace("_", " ") for name in names)]
    tiled(list(zip(labels, render(shot, range(1, len(labels) + 1)))), 8).save(BUILD / "muscles.png")


def _compare(name: str, face: bpy.types.Object, shot: Shot, moments: Mapping[int, str]) -> None:
    scene = bpy.context.scene
    frames = range(1, scene.frame_end + 1)
    simulate(face)
    save_scene(name, shot, min(moments))
    takes = []
    for is_living in False, True:
        find_modifier(face).show_render = is_living
        takes.append(dict(zip(frames, render(shot, frames))))
    columns = [(label, [take[frame] for take in takes]) for frame, label in moments.items()]
    labelled_sheet(columns, ROWS).save(BUILD / f"{name}.png")
    _save_film([tiled([(row, take[frame]) for row, take in zip(ROWS, takes)], 2) for frame in frames], name)


def _save_film(pictures: Sequence[Image.Image], name: str) -> None:
    first, *others = pictures
    milliseconds = 1000 / bpy.context.scene.render.fps
    first.save(BUILD / f"{name}.gif", save_all=True, append_images=others, duration=milliseconds, loop=0)


SCENES = {scene.__name__: scene for scene in (head_shake, lying_down, finger_drag, parting_lips, air, muscles)}


def main(names: Sequence[str]) -> None:
    if unknown := set(names) - set(SCENES):
        sys.exit(f"There is no scene {min(unknown)}. Choose from {', '.join(SCENES)}.")
    for name in names or SCENES:
        with empty_scene_with_add_on():
            set_stage(PIXELS, SAMPLES)
            face = add_sample_face()
            face.muscle_rig.preset = "LIVING"
            SCENES[name](face)
        print(f"Wrote {BUILD / name}.png", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
