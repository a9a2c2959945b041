import numpy as np
import pytest

import heads
from core.face import variants
from core.face.surveys import plain
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.registration.surveying import survey_face
from procedural.keys import jaw_opening

HEAD = heads.procedural_head()
PARTS = heads.procedural_part_vertices()
JAW_OPEN = np.array(HEAD.key_names) == "jawOpen"
TEETH = HEAD.neutral[PARTS["lower_teeth"]]
RIGID = jaw_opening(1000 * HEAD.neutral) / 1000
SHARES = (variants.key(HEAD, "jawOpen") * RIGID).sum(1) / np.square(RIGID).sum(1)


def miss(survey, motion):
    """How far, in mm, a motion leaves the lower teeth from where the open jaw has them."""
    rest, opened = (transformed(survey.to_canonical, points) for points in (TEETH, TEETH + RIGID[PARTS["lower_teeth"]]))
    return np.linalg.norm(transformed(motion, rest) - opened, axis=1).max()


def test_a_key_moves_the_jaw_as_it_moves_the_teeth():
    assert miss(plain(), plain().jaw.keyed(JAW_OPEN)) < 1e-3
    assert np.abs(plain().jaw.key_motions[~JAW_OPEN]).max() < 1e-6


def test_without_teeth_the_chin_shows_the_jaw():
    survey = survey_face(variants.cut(HEAD, np.isin(np.arange(len(SHARES)), PARTS["skin"])))
    assert miss(survey, survey.jaw.keyed(JAW_OPEN)) < 2
    assert np.abs(survey.jaw.key_motions[~JAW_OPEN, 3:]).max() < 0.5


def test_skin_weights_are_the_share_of_the_jaws_motion():
    before_hinge = HEAD.neutral[:, 1] < 0.03
    assert np.abs(plain().jaw.skin_weights - SHARES)[before_hinge].mean() < 0.02


def test_a_nameless_bone_gives_the_same_jaw():
    survey = survey_face(variants.boned(HEAD, SHARES, (HEAD.neutral[:, 2] > -0.14).astype(float)))
    corners = np.eye(4, 3, -1)
    rest, opened = (
        transformed(survey.to_canonical, points / 1000) for points in (corners, corners + jaw_opening(corners))
    )
    bone = np.linalg.solve(np.c_[rest, np.ones(4)], opened).T
    motion = survey.jaw.motion(np.zeros(len(survey.face.key_names)), np.array([np.eye(3, 4), bone, np.eye(3, 4)]))
    assert miss(survey, motion) < 1e-3
    assert survey.jaw.skin_weights == pytest.approx(SHARES, abs=1e-3)
    assert (survey.roles == plain().roles).all()
    assert survey.doubts == ()


def test_teeth_that_stay_behind_are_reported():
    keys = variants.dense_keys(HEAD)
    keys[:, PARTS["lower_teeth"]] = 0
    survey = survey_face(variants.rekeyed(HEAD, keys))
    assert miss(survey, survey.jaw.keyed(JAW_OPEN)) < 2
    assert ["not the lower teeth" in doubt for doubt in survey.doubts] == [True]


def test_a_jaw_that_nothing_moves_is_reported():
    survey = survey_face(variants.only(HEAD, lambda name: "Smile" in name))
    assert ["it will stay shut" in doubt for doubt in survey.doubts] == [True]
