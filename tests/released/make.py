"""Save one file of each kind, as this checkout writes them: `PYTHONPATH=.:tests python -m released.make FOLDER`.

Run it once when a format gets a new version, in the oldest Blender, and never again for that version.
"""

import json
import os
import sys
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view

import muscle_rig
from characters import JAW, keys_of, rigged_head
from muscle_rig.core.anatomy.rig import TET_COUNTS
from operators.shots import POSES, SMILE, add_ball, evaluated, ops
from sample_scenes import studio
from sample_scenes.objects import activate, animate

PLATE = 240
# The feature points that each roto curve passes through, from its right corner over the top.
CURVES = {
    "lips_outer": ("mouth_corner.R", "upper_lip", "mouth_corner.L", "lower_lip"),
    "lips_inner": ("mouth_corner.R", "upper_lip_inner", "mouth_corner.L", "lower_lip_inner"),
    "eye.L": ("eye_inner.L", "lid_upper.L", "eye_outer.L", "lid_lower.L"),
    "eye.R": ("eye_outer.R", "lid_upper.R", "eye_inner.R", "lid_lower.R"),
}


def add_character():
    armature, parts = rigged_head()
    activate(parts[0])
    bpy.context.scene.frame_end = max(POSES)
    return armature, parts


def film(folder):
    """A plate of the neutral, and its curves."""
    scene = bpy.context.scene
    studio.set_stage(pixels=PLATE, samples=4)
    scene.cycles.use_denoising = False
    studio.render(studio.Shot(target=(0, 0, -0.03), width=0.24), [1])[0].save(folder / "plate.jpg")
    scene.camera.data.background_images.new().image = bpy.data.images.load(str(folder / "plate.jpg"))
    ops.edit_feature_points()
    ops.save_feature_points(filepath=str(folder / "feature_points.json"))
    seen = {o.name: world_to_camera_view(scene, scene.camera, o.matrix_world.translation) for o in scene.objects}
    curves = {name: [[PLATE * seen[p].x, PLATE * (1 - seen[p].y)] for p in points] for name, points in CURVES.items()}
    ops.reset_feature_points()
    (folder / "curves.json").write_text(json.dumps({"width": PLATE, "height": PLATE, "frames": {"1": curves}}))
    ops.import_curves(filepath=str(folder / "curves.json"))
    scene.camera.data.muscle_rig.head = "KEEP"
    ops.calibrate_plate()
    ops.fit_plate(model="BLENDSHAPES", frame_start=1, frame_end=1)


def perform(armature, parts):
    """Keys, a bone, an added activation, a prop and air, in living tissue."""
    skin, jaw = parts[0], armature.pose.bones[JAW]
    for owner in (armature, *(part.data.shape_keys for part in parts if part.data.shape_keys)):
        owner.animation_data_clear()
    for part in (part for part in parts if part.data.shape_keys):
        for key in keys_of(part):
            key.value = 0
        animate(part, {frame: {k: v for k, v in pose.items() if k in keys_of(part)} for frame, pose in POSES.items()})
    jaw.location, ball = (0, 0, 0), add_ball(skin, (0, 0, 0))
    for frame, angle, x in ((1, 0, 0.3), (2, 0.05, 0.3), (3, 0, 0.048), (4, 0, 0.3)):
        jaw.rotation_euler, ball.location = (angle, 0, 0), (x, -0.014, -0.045)
        jaw.keyframe_insert("rotation_euler", frame=frame)
        ball.keyframe_insert("location", frame=frame)
    skin.muscle_rig.preset, skin.muscle_rig.age, skin.muscle_rig.air = "LIVING", 50, 0.2
    skin.muscle_rig.wrinkle_seed = 5
    skin.muscle_rig.muscles["mentalis.L"].extra_activation = 0.3
    skin.muscle_rig.muscles["mentalis.R"].strength = 2
    skin.muscle_rig.sculpts["mouthSmileLeft"].as_sculpted = 0.5


def wrinkled(skin):
    """Some vertices of the subdivided smile. A Subdivision that is not rendered makes no frame stale."""
    subdivision = skin.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels, subdivision.render_levels = 2, 0
    bpy.context.scene.frame_set(SMILE)
    points = evaluated(skin)[::23].astype(np.float32)
    skin.modifiers.remove(subdivision)
    return points


def make(folder):
    folder.mkdir()
    TET_COUNTS["DRAFT"] = 4_000  # to keep the file small
    bpy.ops.wm.read_factory_settings(use_empty=True)
    muscle_rig.register()
    armature, parts = add_character()
    ops.build(quality="DRAFT")
    ops.delete_muscle(muscle="risorius.R")
    ops.save_template(filepath=str(folder / "muscles.json"))
    film(folder)
    perform(armature, parts)
    ops.simulate_to_cache(folder=str(folder / "cache"))
    shown = []
    for frame in POSES:
        bpy.context.scene.frame_set(frame)
        shown.append(evaluated(parts[0]))
    ops.add_wrinkle_bump()
    np.savez_compressed(folder / "shown.npz", skin=np.array(shown, np.float32), wrinkled=wrinkled(parts[0]))
    ops.shot_report()
    ops.bake(mode="ANIMATION")
    bpy.context.scene.camera.data.background_images[0].image.filepath = "//plate.jpg"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"), compress=True, relative_remap=False)


if __name__ == "__main__":
    make(Path(sys.argv[1]).absolute())
    os._exit(0)  # bpy can hang at exit
