"""A jaw bone against the key that opens the jaw as far."""

import numpy as np
import pytest
from mathutils import Matrix
from scipy.linalg import expm, logm

import characters as c
from forms.trials import perform, rms, run
from heads import add_object, procedural_head
from procedural.keys import jaw_opening
from sample_scenes.before_and_after import empty_scene_with_add_on

POSES = ({}, {"jawOpen": 1.0}, {"jawOpen": 0.4, "mouthPucker": 0.8})
SAME_SKIN = 0.5  # mm rms


def opened(share):
    """The jaw's rigid motion, in metres, when it has turned by a share of the key's angle."""
    origin, *axes = jaw_opening(np.eye(4, 3, -1))
    whole = np.eye(4)
    whole[:3] += np.c_[np.transpose(axes - origin), origin / 1000]
    return Matrix(expm(share * logm(whole)).real.tolist())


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
        rest = jaw.bone.matrix_local
        jaw.matrix_basis = rest.inverted() @ opened(bones_share * pose.get("jawOpen", 0)) @ rest
        for field in ("location", "rotation_euler"):
            jaw.keyframe_insert(field, frame=frame)

    boned = run([obj])
    moving = np.linalg.norm(keyed.simulated - keyed.neutral, axis=2).max(axis=0) > 1
    result = rms((boned.simulated - keyed.simulated)[:, moving])
    print(f"The skins differ by {result:.3f} mm rms; by {rms((boned.keyed - keyed.keyed)[:, moving]):.3f} unsimulated.")
    assert result < SAME_SKIN
