"""The sample head without keys, on Rigify's face rig: posed by its controls, plain and simulated.

Leaves build/rigify.blend and build/rigify.png.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
import addon_utils
import numpy as np
from bpy.types import Object

from muscle_rig.core.face.sample_head import PARTS, read_head
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.geometry.warp import radial_warp
from muscle_rig.core.progress import finish
from muscle_rig.core.worker.process import in_process
from muscle_rig.scene.face.sample_face import add_sample_face
from muscle_rig.scene.rig.precomputing import surveyed

from .before_and_after import compare, empty_scene_with_add_on
from .objects import activate
from .studio import Shot

# The feature point at which each bone of the metarig's left half begins.
_BONE_AT = {
    "lip.T.L": "upper_lip",
    "lip.B.L": "lower_lip",
    "cheek.B.L": "mouth_corner.L",
    "lid.T.L": "eye_outer.L",
    "lid.B.L": "eye_inner.L",
    "lid.T.L.002": "lid_upper.L",
    "lid.B.L.002": "lid_lower.L",
    "nose.002": "nose_tip",
    "nose.L.001": "nose_wing.L",
    "chin": "chin",
    "jaw.L": "ear_front.L",
    "jaw.L.001": "jaw_angle.L",
    "brow.T.L.001": "brow_outer.L",
    "brow.T.L.003": "brow_inner.L",
}
_LOOSE = {
    "left eye": "DEF-eye.L",
    "right eye": "DEF-eye.R",
    "upper teeth": "DEF-teeth.T",
    "lower teeth": "DEF-teeth.B",
    "tongue": "DEF-tongue",
}
_BODY = "shoulder", "thigh", "pelvis", "breast"

# By control: a shift in mm along the world's axes, or a turn in degrees about its X.
Controls = Mapping[str, tuple[float, float, float] | float]
POSES: dict[str, Controls] = {
    "At rest": {},
    "Jaw open": {"jaw_master": 16.0},
    "Lips pressed": {"lip.B": (0, 0, 5), "lip.B.L.001": (0, 0, 4), "lip.B.R.001": (0, 0, 4), "lip.T": (0, 0, -2)},
    "Smile": {
        "lip_end.L.001": (8, 9, 7),
        "lip_end.R.001": (-8, 9, 7),
        "lip.T": (0, 4, 1),
        "lip.B": (0, 5, 0),
        "jaw_master": 3.0,
    },
    "Jaw aside": {"jaw_master": (9, 0, 1)},
}
_FRAMES_APART = 8
SHOTS = Shot(target=(0, -0.02, -0.066), width=0.11, yaw=-10), Shot(target=(0, -0.025, -0.07), width=0.09, yaw=65)


def add_rigify_face() -> tuple[Object, Object]:
    """The face, which is active, and its rig."""
    face, head = add_sample_face(), read_head()
    face.modifiers.clear()
    survey = finish(surveyed([face], in_process))
    to_local = np.linalg.inv(survey.survey.to_canonical @ survey.binding.to_face[0])
    face.shape_key_clear()
    of_part = {part: np.unique(head.quads[head.parts == number]) for number, part in enumerate(PARTS)}
    places = {bone: transformed(to_local, survey.survey.features[name]) for bone, name in _BONE_AT.items()}
    ball = head.vertices[of_part["left eye"]]
    with _rigify():
        rig = _generated(places | {"eye.L": (ball.min(0) + ball.max(0)) / 2})

    inner = [
        bone
        for bone in rig.data.bones
        if bone.use_deform and bone.name.startswith(("DEF-eye", "DEF-teeth", "DEF-tongue"))
    ]
    for bone in inner:
        bone.use_deform = False
    activate(rig)
    face.select_set(True)
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    for bone in inner:
        bone.use_deform = True
    for part, bone_name in _LOOSE.items():
        for group in face.vertex_groups:
            group.remove(of_part[part].tolist())
        face.vertex_groups.new(name=bone_name).add(of_part[part].tolist(), 1, "REPLACE")
    activate(face)
    return face, rig


def pose(rig: Object, controls: Controls, frame: int) -> None:
    """Keyframes every control that any of the poses uses."""
    for name in {name for own in POSES.values() for name in own} | set(controls):
        bone, value = rig.pose.bones[name], controls.get(name, 0.0)
        shift, turn = ((0, 0, 0), value) if isinstance(value, float) else (value, 0)
        to_bone = np.array(bone.bone.matrix_local)[:3, :3].T
        bone.location = to_bone @ shift / 1000
        bone.rotation_quaternion = np.r_[np.cos(np.radians(turn) / 2), to_bone[:, 0] * np.sin(np.radians(turn) / 2)]
        for path in "location", "rotation_quaternion":
            bone.keyframe_insert(path, frame=frame)


@contextmanager
def _rigify() -> Iterator[None]:
    """A generated rig works without the add-on and its panels, and bpy hangs at exit if they are left registered."""
    kinds = bpy.types.Operator, bpy.types.Panel
    known = {own for kind in kinds for own in kind.__subclasses__() if own.is_registered}
    addon_utils.enable("rigify", default_set=True)
    try:
        yield
    finally:
        addon_utils.disable("rigify", default_set=True)
        for own in {own for kind in kinds for own in kind.__subclasses__() if own.is_registered} - known:
            bpy.utils.unregister_class(own)


def _generated(places: Mapping[str, np.ndarray]) -> Any:
    """places: of the heads of some bones of the metarig's left half."""
    bpy.ops.object.armature_human_metarig_add()
    metarig: Any = bpy.context.view_layer.objects.active
    metarig.location = (0, 0, 0)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = metarig.data.edit_bones
    for name in [own.name for bone in bones if bone.name.startswith(_BODY) for own in (bone, *bone.children_recursive)]:
        bones.remove(bones[name])
    left = np.array([[*bones[name].head, *place] for name, place in places.items()])
    both = np.r_[left, left[left[:, 0] > 1e-4] * (-1, 1, 1, -1, 1, 1)]
    warp = radial_warp(both[:, :3], both[:, 3:])
    ends = [warp(np.array([bone.head, bone.tail])) for bone in bones]
    for bone, (start, end) in zip(bones, ends):
        bone.head, bone.tail = start, end
    for side in "LR":  # an eye looks straight ahead
        bones[f"eye.{side}"].tail = np.add(bones[f"eye.{side}"].head, (0, -0.02, 0))
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.rigify_upgrade_face()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    rig = metarig.data.rigify_target_rig
    bpy.data.objects.remove(metarig)
    return rig


def main() -> None:
    with empty_scene_with_add_on() as scene:
        face, rig = add_rigify_face()
        moments = {1 + _FRAMES_APART * number: name for number, name in enumerate(POSES)}
        for frame, name in moments.items():
            pose(rig, POSES[name], frame)
        scene.frame_end = max(moments)
        face.modifiers.new("Subdivision", "SUBSURF")
        face.muscle_rig.preset = "LIVING"
        compare("rigify", face, SHOTS, dict(list(moments.items())[1:]))


if __name__ == "__main__":
    main()
