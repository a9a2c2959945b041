"""A jaw bone against the key that opens the jaw as far."""

import numpy as np
import pytest
from mathutils import Matrix
from scipy.linalg import expm, logm

import characters as c
from forms.trials import assert_small, corrected, perform, rms, run
from heads import add_object, procedural_head, procedural_part_vertices
from procedural.keys import jaw_opening
from sample_scenes.before_and_after import empty_scene_with_add_on

POSES = ({}, {"jawOpen": 1.0}, {"jawOpen": 0.4, "mouthPucker": 0.8})
SAME_SKIN = 0.5  # mm rms


def opened(share):
    """The jaw's rigid motion at a share of the key's angle, with the teeth where the key's straight path has them."""
    origin, *axes = jaw_opening(np.eye(4, 3, -1))
    whole = np.eye(4)
    whole[:3] += np.c_[np.transpose(axes - origin), origin / 1000]
    turn = expm(share * logm(whole)).real
    teeth = procedural_head().neutral[procedural_part_vertices()["lower_teeth"]].mean(axis=0)
    turn[:3, 3] += teeth + share * (c.moved(whole, teeth) - teeth) - c.moved(turn, teeth)
    return Matrix(turn.tolist())


@pytest.fixture(scope="module")
def keyed():
    with empty_scene_with_add_on():
        obj = add_object(procedural_head())
        perform([obj], POSES)
        return run([obj])


@pytest.mark.parametrize("bones_share", [1.0, 0.5], ids=["alone", "with the key"])
def test_a_jaw_bone_gives_the_skin_that_the_key_gives(keyed, scene, bones_share):
    face = procedural_head()
    rigid = jaw_opening(1000 * face.neutral) / 1000
    weights = ((face.key(face.key_names.index("jawOpen")) * rigid).sum(axis=1) / (rigid**2).sum(axis=1)).clip(0, 1)
    obj, armature = add_object(face), c.add_armature()
    c.bind(obj, armature, {c.JAW: weights, c.HEAD: 1 - weights})
    if bones_share == 1:
        for name in ("jawOpen", "mouthClose"):
            obj.shape_key_remove(c.keys_of(obj)[name])
    perform([obj], [pose | {"jawOpen": (1 - bones_share) * pose.get("jawOpen", 0)} for pose in POSES])
    jaw = armature.pose.bones[c.JAW]
    for frame, pose in enumerate(POSES, 1):
        rest, opening = jaw.bone.matrix_local, pose.get("jawOpen", 0)
        remainder = opened(opening) @ opened((1 - bones_share) * opening).inverted()
        jaw.matrix_basis = rest.inverted() @ remainder @ rest
        for field in ("location", "rotation_euler"):
            jaw.keyframe_insert(field, frame=frame)

    boned = run([obj])
    moving = np.linalg.norm(keyed.simulated - keyed.neutral, axis=2).max(axis=0) > 1
    skins = rms((boned.simulated - keyed.simulated)[:, moving])
    print(f"The skins differ by {skins:.3f} mm rms; by {rms((boned.keyed - keyed.keyed)[:, moving]):.3f} unsimulated.")
    assert skins < SAME_SKIN
    assert_small((boned.corrections - keyed.corrections)[:, corrected(keyed)])
