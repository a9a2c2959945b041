"""Faces that are no scans are found unaided, get muscles, and are no worse for it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

import characters as c
from core.face import variants
from core.face.surveys import own_points, own_roles, plain
from forms.snapshots import snapshot
from gallery import judging, kinds, stylised
from heads import add_object, procedural_head
from muscle_rig.core.face.survey import Role
from muscle_rig.core.physics.trying import _Judge
from muscle_rig.core.registration import confidence
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.scene.rig.rigged import is_rigged, load_morphs, load_rigged

ops = bpy.ops.muscle_rig


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize(
    "make",
    [
        lambda: kinds.restyled(stylised.anime, "procedural"),
        lambda: kinds.restyled(stylised.toon, "procedural"),
        kinds.KINDS["chibi"],
        kinds.KINDS["cartoon"],
    ],
    ids=["anime", "toon", "chibi", "cartoon"],
)
def test_it_gets_muscles_and_no_key_is_made_worse(make):
    face = judging.built(make(), "DRAFT")
    names = judging.performed(face, 15)
    shapes = judging.plain_and_simulated(face, 1 + len(names))
    assert np.abs(np.subtract(*shapes[:, 0])).max() < 0.005
    assert [
        name for name, own in zip(names, judging.verdicts(shapes, judging.triangles_of(face))) if own.is_worse()
    ] == []
    assert judging.pull_of_a_muscle(face) > 2


def test_cards_are_the_eyes_and_the_mouth_in_any_attitude():
    face = stylised.chibi()
    turned = variants.moved(face, 2, 30)
    points, survey = own_points(survey_face(face)), survey_face(turned)
    assert np.allclose((points["lid_upper.L"] + points["lid_lower.L"])[::2] / 2, (0.034, 0), atol=0.003)
    assert points["upper_lip_inner"][2] == pytest.approx(-0.05, abs=0.002)
    assert (own_roles(survey)[140:] == Role.HAIR).all() and survey.doubts == ()
    assert survey.features["eye_outer.L"][0] > 30 and survey.features["upper_lip_inner"][2] < -40


def test_try_it_finds_what_cards_can_act(scene):
    face = add_object(stylised.chibi())
    ops.try_it()
    scene.frame_set(1)
    blinks = [(scene.frame_set(frame), c.keys_of(face)["0"].value)[1] for frame in range(1, scene.frame_end)]
    assert min(blinks) == 0 and max(blinks) > 0.3


def test_a_muzzle_is_not_tipped_forward():
    survey = survey_face(stylised.muzzled(plain()))
    assert abs(survey.to_canonical[2, 1]) < 0.02 * survey.to_canonical[2, 2]
    assert (own_roles(survey) == own_roles(plain())).all() and survey.doubts == ()


def test_a_blush_waits_inside_the_head_and_rides_where_it_comes_out(scene):
    model = stylised.anime(plain())
    face, blush = judging.built(add_object(model), "DRAFT"), variants.key(model, "照れ").any(1)
    c.set_keys([face], 照れ=1.0)
    face.muscle_rig.muscles["zygomaticus_major.L"].extra_activation = 1
    rest, pulled = judging.plain_and_simulated(face, 1)[:, 0]
    is_skin = np.arange(len(rest)) < np.flatnonzero(blush)[0] - 200
    left = np.flatnonzero(blush & (rest[:, 0] > 0))
    under = np.flatnonzero(is_skin)[np.linalg.norm(rest[left, None] - rest[is_skin], axis=2).argmin(1)]
    moves = pulled - rest
    assert np.abs(moves[under]).max() > 2 and np.linalg.norm(moves[left] - moves[under], axis=1).mean() < 1


@pytest.mark.parametrize("names", [("まばたき", "あ"), ("Fcl_EYE_Close", "Fcl_MTH_A"), ("Blink", "aa")])
def test_the_names_of_keys_vouch_for_a_face(names):
    chibi = stylised.chibi()
    renamed = replace(chibi, key_names=tuple(dict(zip("05", names)).get(name, name) for name in chibi.key_names))
    swapped = replace(chibi, key_names=tuple(dict(zip("50", names)).get(name, name) for name in chibi.key_names))
    assert survey_face(renamed).confidence > survey_face(chibi).confidence == survey_face(swapped).confidence


def test_a_figure_with_sleeves_has_its_face_on_its_head():
    face = variants.only(procedural_head(), lambda name: name in ("jawOpen", "mouthPucker"))
    for x in -0.35, 0.35:  # held forward, so that their cuffs are a pair of pits
        sleeve = variants.tube(variants.cut(face, face.neutral[:, 2] > 0.1), (x, 0.5, 0), (0.08, 0.08), 0.6)
        own = sleeve.triangles[sleeve.triangles.min(1) >= len(sleeve.neutral) - 2400] - (len(sleeve.neutral) - 2400)
        face = variants.joined(face, sleeve.neutral[-2400:, [0, 2, 1]] * (1, 1, -1), len(face.neutral) + own)
    face = variants.tube(face, (0, 0.08, -0.75), (0.25, 0.15), 1.1)
    assert np.abs(own_points(survey_face(face))["eye_outer.L"] - own_points(plain())["eye_outer.L"]).max() < 0.003


def test_a_robot_is_told_in_one_sentence(scene):
    add_object(stylised.robot())
    before = snapshot()
    with pytest.raises(RuntimeError, match=r"^Error: This is no face of flesh: [^.]*\.\s*$"):
        ops.build(quality="DRAFT")
    assert snapshot() == before


@pytest.mark.slow
def test_when_unsure_it_asks(scene, monkeypatch):
    face = add_object(stylised.chibi())
    monkeypatch.setitem(confidence._EYE, "cards", 0.1)
    before = snapshot()
    with pytest.raises(RuntimeError, match="not sure where the face"):
        ops.build(quality="DRAFT")
    assert snapshot() == before
    ops.edit_feature_points()
    ops.build(quality="DRAFT")
    assert is_rigged(face) and "not sure" in face.muscle_rig.findings[0].text


def test_keys_that_no_flesh_could_make_are_left_as_sculpted_under_any_preset(scene):
    face = add_object(stylised.with_wild_keys(plain()))
    ops.build(quality="DRAFT")
    assert any(own.text.endswith("could make them: hide, pancake.") for own in face.muscle_rig.findings)
    c.set_keys([face], pancake=1)
    assert not np.subtract(*judging.plain_and_simulated(face, 1)).any()


def test_it_backs_off_from_a_key_alone_but_not_from_its_mixes_and_says_so(scene):
    face = judging.built(add_object(stylised.toon(plain())), "DRAFT")
    assert any(
        own.text.startswith("Backed off at the mouth") and "mouthClose" in own.text for own in face.muscle_rig.findings
    )

    def change(**pose):
        c.set_keys([face], **pose)
        return np.abs(np.subtract(*judging.plain_and_simulated(face, 1))).max()

    alone, mixed = change(mouthClose=1), change(jawOpen=0.45, mouthClose=1)
    face.muscle_rig.back_off = False
    assert change() == pytest.approx(mixed, abs=0.1) and change(jawOpen=0, mouthClose=1) > 3 * alone and mixed > 0.5

    tried = load_morphs(face).trial.shares
    face.shape_key_add(name="again", from_mix=True).value = 0
    ops.precompute()
    assert (load_morphs(face).trial.shares[:-1] != tried).nnz == 0 and load_morphs(face).trial.shares[[-1]].nnz


def test_skin_that_an_unsettled_solve_throws_far_is_taken_back_however_large_the_key(scene):
    rig = load_rigged(judging.built(add_object(procedural_head()), "DRAFT")).built.rig
    neutral = rig.survey.face.neutral
    apart = np.linalg.norm(neutral - (0, 0, 45), axis=1)
    bump = np.outer(np.exp(-np.square((apart - apart.min()) / 20)), (0, -8, 0))
    judge, moves = _Judge(rig, subdivided=False), np.full_like(neutral, 30)
    assert not judge.shares(moves, bump, is_settled=True).any()
    assert not judge.shares(moves, 0.6 * bump, is_settled=False).any()
    assert judge.shares(moves, bump, is_settled=False)[apart.argmin()] == 1
