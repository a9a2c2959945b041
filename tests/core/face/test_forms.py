"""Faces as artists bring them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array, vstack

from core.face import variants
from core.face.surveys import FACES, own_points, own_roles, plain, worst_miss
from muscle_rig.core.anatomy import rig
from muscle_rig.core.face.survey import Role
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face

DISGUISES = {
    "tiny and turned": lambda face: variants.moved(face, 1, 1e-3),
    "huge and turned": lambda face: variants.moved(face, 2, 4000),
    "Y up": lambda face: variants.warped(face, lambda points: points[:, [0, 2, 1]] * (1, 1, -1)),
    "upside down": lambda face: variants.warped(face, lambda points: points * (-1, 1, -1)),
    "far away": lambda face: variants.warped(face, lambda points: points + np.array([1e3, -600, 300])),
    "inside out": lambda face: variants.flipped(face, 1),
    "half flipped": lambda face: variants.flipped(face, 0.5),
    "doubled": lambda face: replace(face, triangles=np.r_[face.triangles, face.triangles[:, ::-1]]),
    "split": lambda face: variants.split(face, 0.03),
    "dressed": lambda face: variants.tube(face, (0, 0.08, -0.6), (0.25, 0.2), 0.8),
    "nameless": lambda face: variants.only(face, lambda name: True),
}


def visemes(face):
    jaw, funnel, pucker = (variants.key(face, name) for name in ("jawOpen", "mouthFunnel", "mouthPucker"))
    return variants.rekeyed(face, [0.6 * jaw, 0.3 * jaw + funnel, 0.1 * jaw + pucker])


def many_keys(face):
    random = np.random.default_rng(0)
    shape = 400, len(face.key_names)
    mixes = csr_array(random.random(shape, np.float32) * (random.random(shape) < 2 / shape[1]))
    keys = csr_array(vstack([face.keys, mixes @ face.keys]))
    return replace(face, keys=keys, key_names=tuple(map(str, range(keys.shape[0]))))


def with_body_keys(face):
    """Morphs of the whole figure, and correctives here and there on it."""
    random = np.random.default_rng(0)
    morphs = [0.02 * np.sin(9 * face.neutral + phase) for phase in range(len(face.key_names))]
    joints = face.neutral[random.choice(len(face.neutral), len(face.key_names) // 2), None]
    correctives = 0.01 * np.exp(-np.square((face.neutral - joints) / 0.05).sum(2, keepdims=True)) * (1, 0, 1)
    return variants.rekeyed(face, [*variants.dense_keys(face), *morphs, *correctives])


KEY_SETS = {
    "with a body's": with_body_keys,
    "visemes": visemes,
    "hundreds": many_keys,
    "one smile": lambda face: variants.only(face, lambda name: name in ("mouthSmileLeft", "mouthSmile_L")),
    "brows": lambda face: variants.only(face, lambda name: "brow" in name),
    "with a key that hides it": lambda face: variants.rekeyed(face, [*variants.dense_keys(face), -face.neutral]),
}


def bare(name):
    return variants.cut(FACES[name](), own_roles(plain(name)) == Role.SKIN)


def mask(name):
    """An open sheet that ends before the ears: no mouth bag, sockets, teeth or eyes."""
    survey = plain(name)
    _, y, z = survey.face.neutral.T
    kept = (survey.roles == Role.SKIN) & ~survey.lining & (y < 35) & (z > -125)
    return variants.cut(FACES[name](), kept[survey.welded])


def coarse(name):
    survey = plain(name)
    return variants.decimated(variants.cut(FACES[name](), survey.face.neutral[survey.welded, 2] > -160), 500)


def stylising(name):
    points = own_points(plain(name))
    return variants.stylising((points["eye_inner.L"] + points["eye_outer.L"]) / 2, points["upper_lip_inner"])


@pytest.mark.parametrize(
    ("name", "disguise"),
    [*(("procedural", one) for one in DISGUISES), ("ict", "tiny and turned"), ("makehuman", "split")],
)
def test_a_disguise_changes_nothing(name, disguise):
    face, expected = FACES[name](), plain(name)
    survey = survey_face(DISGUISES[disguise](face))
    own = survey.welded[: len(face.neutral)]
    assert np.abs(survey.features.positions - expected.features.positions).max() < 0.05
    assert np.abs(survey.face.neutral[own] - expected.face.neutral[expected.welded]).max() < 0.05
    assert np.abs(survey.jaw.skin_weights[own] - expected.jaw.skin_weights[expected.welded]).mean() < 1e-3
    assert (survey.roles[own] == own_roles(expected)).all()
    assert (survey.lining[own] != expected.lining[expected.welded]).mean() < 1e-3
    assert survey.doubts == ()


def test_loose_vertices_and_fins_change_little():
    survey = survey_face(variants.littered(FACES["procedural"]()))
    assert worst_miss(survey, own_points(plain())) < 1  # a fin between the lips shortens the slit
    assert (own_roles(survey)[: len(plain().welded)] == own_roles(plain())).all()
    assert survey.doubts == ()


def test_the_order_of_vertices_triangles_and_keys_changes_nothing():
    face, numbers = variants.shuffled(FACES["procedural"](), 0)
    survey = survey_face(face)
    assert np.abs(survey.features.positions - plain().features.positions).max() < 0.05
    assert (own_roles(survey)[numbers] == own_roles(plain())).all()


@pytest.mark.parametrize("name", FACES)
@pytest.mark.parametrize("keys", KEY_SETS)
def test_other_keys_give_the_same_points_and_parts(name, keys):
    survey = survey_face(KEY_SETS[keys](FACES[name]()))
    assert worst_miss(survey, own_points(plain(name))) < 2.5
    assert (own_roles(survey) == own_roles(plain(name))).mean() > 0.98  # gums are divided by how they move


@pytest.mark.parametrize("name", FACES)
@pytest.mark.parametrize(("form", "tolerance"), [(bare, 1.5), (mask, 4), (coarse, 6)])
def test_a_poorer_mesh_gives_nearly_the_same_points(name, form, tolerance):
    survey = survey_face(form(name))
    assert worst_miss(survey, own_points(plain(name))) < tolerance
    assert set(survey.roles) == {Role.SKIN}
    assert survey.doubts == ()


def test_a_fine_mesh_gives_the_same_points():
    face = variants.subdivided(variants.subdivided(visemes(bare("procedural"))))
    assert worst_miss(survey_face(face), own_points(plain())) < 1.5


@pytest.mark.parametrize("name", FACES)
def test_points_follow_stylised_proportions_without_a_doubt(name):
    warp = stylising(name)
    survey = survey_face(variants.warped(FACES[name](), warp))
    assert worst_miss(survey, {label: warp(point[None])[0] for label, point in own_points(plain(name)).items()}) < 10
    assert (own_roles(survey) == own_roles(plain(name))).mean() > 0.98
    assert not any("feature points" in doubt for doubt in survey.doubts)


@pytest.mark.parametrize("name", FACES)
def test_shut_lids_are_found_and_opened(name):
    survey = survey_face(variants.with_eyes_shut(FACES[name]()))
    features = survey.features
    assert np.linalg.norm(features["eye_outer.L"] - plain(name).features["eye_outer.L"]) < 5
    assert features["lid_upper.L"][2] - features["lid_lower.L"][2] < 3
    lids = np.linalg.norm(survey.face.neutral - features["lid_upper.L"], axis=1) < 5
    assert survey.opening[lids, 2].max() > 4


@pytest.mark.parametrize("name", FACES)
def test_a_face_that_nothing_moves_is_found_by_its_shape(name):
    face = replace(FACES[name](), keys=csr_array((0, FACES[name]().neutral.size)), key_names=())
    survey = survey_face(face)
    assert survey.confidence >= 1 and worst_miss(survey, own_points(plain(name))) < 6


def test_a_sealed_mask_is_surveyed_with_doubts():
    face = variants.sealed_mask()
    survey = survey_face(face)
    points = own_points(survey)
    for name, vertex in {"nose_tip": 4, "upper_lip_inner": 13, "mouth_corner.L": 291, "eye_outer.R": 33}.items():
        assert np.linalg.norm(points[name] - face.neutral[vertex]) < 6, name
    assert any("No opening was found between the lips" in doubt for doubt in survey.doubts)
    assert any("The eyes have no openings" in doubt for doubt in survey.doubts)


@pytest.mark.parametrize(
    "form",
    [mask, coarse, lambda name: variants.warped(variants.littered(FACES[name]()), stylising(name))],
    ids=["mask", "coarse", "stylised and littered"],
)
def test_anatomy_can_be_built_on_it(form):
    built = finish(rig.build(survey_face(form("procedural")), "DRAFT"))
    assert built.tet_count == pytest.approx(rig.TET_COUNTS["DRAFT"], rel=0.3)
    assert np.isfinite(built.flesh.nodes).all()
