"""What is found on the plain faces, against how they were made or labelled."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import heads
from core.face import variants
from core.face.surveys import FACES, own_points, own_roles, plain, worst_miss
from muscle_rig.core.face.feature_points import NAMES
from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.geometry.winding import pieces, sides
from muscle_rig.core.registration.average_head import EYE_CENTRE, EYE_HALF_WIDTH, LID_HEIGHTS, MOUTH_HALF_WIDTH
from muscle_rig.core.registration.surveying import survey_face, with_keys

HEAD = heads.procedural_head()
PARTS = heads.procedural_part_vertices()
# In the usual order of 68 landmarks. The lids lie between two.
LANDMARKS = {
    "chin": [8], "nasion": [27], "nose_tip": [30], "upper_lip": [51], "lower_lip": [57],
    "upper_lip_inner": [62], "lower_lip_inner": [66], "mouth_corner.R": [48], "mouth_corner.L": [54],
    "eye_outer.R": [36], "eye_inner.R": [39], "eye_inner.L": [42], "eye_outer.L": [45],
    "lid_upper.R": [37, 38], "lid_lower.R": [40, 41], "lid_upper.L": [43, 44], "lid_lower.L": [46, 47],
}  # fmt: skip


def test_the_procedural_heads_eyes_and_mouth_are_where_they_were_made():
    points = own_points(plain())
    x, _, z = EYE_CENTRE
    made = {
        "eye_inner": (x - EYE_HALF_WIDTH, z),
        "eye_outer": (x + EYE_HALF_WIDTH, z),
        "lid_upper": (x, z + LID_HEIGHTS[0]),
        "lid_lower": (x, z - LID_HEIGHTS[1]),
    }
    for side, sign in (".R", -1), (".L", 1):
        assert 1000 * points["mouth_corner" + side][0] == pytest.approx(sign * MOUTH_HALF_WIDTH, abs=1.5)
        for name, (across, up) in made.items():
            assert 1000 * points[name + side][::2] == pytest.approx((sign * across, up), abs=1.5), name


@pytest.mark.parametrize("seed", range(3))
def test_ict_faces_agree_with_their_landmarks_and_vertex_ranges(seed):
    face = heads.ict(seed)
    survey = survey_face(face)
    marks, points = face.neutral[np.load(heads.DATA / "ict" / "ict.npz")["landmarks68"]], own_points(survey)
    misses = [1000 * np.linalg.norm(points[name] - marks[numbers].mean(0)) for name, numbers in LANDMARKS.items()]
    assert np.mean(misses) < 2.5
    assert max(misses) < 6

    skin, gums, upper, lower, eyes, lashes = np.split(own_roles(survey), [14062, 17039, 19247, 21451, 24591])
    assert set(skin) == {Role.SKIN}
    assert set(gums) == {Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE}
    assert (set(upper), set(lower), set(lashes)) == ({Role.UPPER_TEETH}, {Role.LOWER_TEETH}, {Role.HAIR})
    assert (eyes == np.where(face.neutral[21451:24591, 0] > 0, Role.LEFT_EYE, Role.RIGHT_EYE)).all()
    outside, sockets = np.split(survey.lining[survey.welded[:14062]], [11248])
    assert sockets.mean() > 0.99
    assert outside.mean() < 0.1  # the inner sides of lips and lids


@pytest.mark.parametrize("name", FACES)
def test_points_lie_on_their_triangles_without_doubt(name):
    survey = plain(name)
    features, face = survey.features, survey.face
    on_skin = np.einsum("pc,pci->pi", features.barycentric, face.neutral[face.triangles[features.triangles]])
    assert np.linalg.norm(on_skin - features.positions, axis=1).max() < 0.5
    assert not features.inferred.any()
    assert survey.doubts == ()


@pytest.mark.parametrize("name", FACES)
def test_the_opening_parts_the_two_points_of_the_lips(name):
    survey = plain(name)
    moves = survey.opening[survey.face.triangles[survey.features.triangles], 2]
    rises = dict(zip(NAMES, (survey.features.barycentric * moves).sum(1)))
    assert rises["upper_lip_inner"] - rises["lower_lip_inner"] == pytest.approx(8, abs=1)


@pytest.mark.parametrize("name", FACES)
def test_the_lining_is_one_whole_mouth_bag_and_two_sockets(name):
    survey = plain(name)
    edges = sides(survey.face.triangles)
    for marked, count in (survey.lining, 3), ((survey.roles == Role.SKIN) & ~survey.lining, 1):
        sizes = np.bincount(pieces(edges[marked[edges].all(1)], len(marked))[marked])
        assert np.count_nonzero(sizes > 3) == count


def test_the_procedural_heads_parts():
    roles = own_roles(plain())
    for part, role in ("skin", Role.SKIN), ("upper_teeth", Role.UPPER_TEETH), ("lower_teeth", Role.LOWER_TEETH):
        assert set(roles[PARTS[part]]) == {role}
    assert (roles[PARTS["eyes"]] == np.where(HEAD.neutral[PARTS["eyes"], 0] > 0, Role.LEFT_EYE, Role.RIGHT_EYE)).all()


def test_makehumans_tongue_is_the_loose_part_that_its_key_moves():
    face = heads.makehuman()
    roles = own_roles(plain("makehuman"))
    parts = pieces(sides(face.triangles), len(roles))
    furthest = (np.linalg.norm(variants.key(face, "tongueOut"), axis=1) * (roles != Role.SKIN)).argmax()
    assert ((roles == Role.TONGUE) == (parts == parts[furthest])).all()


@pytest.mark.parametrize("length", [0.005, 0.06])
def test_a_beard_is_hair(length):
    assert set(own_roles(survey_face(variants.bearded(HEAD, length)))[len(HEAD.neutral) :]) == {Role.HAIR}


def test_the_canonical_face_is_the_artists_under_a_similarity():
    face = variants.moved(variants.flipped(HEAD, 0.5), 1, 40)
    survey = survey_face(face)
    weights, no_bones = np.linspace(0, 1, len(face.key_names)), np.zeros((0, 3, 4))
    posed = transformed(survey.to_canonical, face.positions(weights, no_bones))
    assert np.allclose(survey.face.positions(weights, no_bones)[survey.welded], posed, atol=1e-3)
    ratios = cdist(posed[:9], posed[9:]) / cdist(*np.split(face.positions(weights, no_bones), [9]))
    assert np.allclose(ratios, ratios[0, 0])
    made, found = (Surface(survey.face.neutral, one.triangles).vertex_normals() for one in (HEAD, survey.face))
    assert np.allclose(found[PARTS["skin"]], made[PARTS["skin"]])


def test_a_placed_point_is_kept_and_the_rest_are_still_found():
    expected = own_points(plain())
    skin = HEAD.neutral[PARTS["skin"]]
    brow = skin[np.linalg.norm(skin - expected["brow_outer.L"] - (0, 0, 0.008), axis=1).argmin()]
    survey = survey_face(HEAD, {"brow_outer.L": brow})
    assert own_points(survey)["brow_outer.L"] == pytest.approx(brow, abs=1e-6)
    assert worst_miss(survey, expected) < 0.1


def test_four_placed_corners_give_the_frame():
    turned = variants.moved(HEAD, 2, 100)
    expected = own_points(survey_face(turned))
    placed = {name: point for name, point in expected.items() if name.startswith(("eye_outer", "mouth_corner"))}
    assert worst_miss(survey_face(turned, placed), expected) < 1.5


def test_the_artists_roles_overrule():
    given = np.full(len(HEAD.neutral), -1)
    given[PARTS["upper_teeth"]] = Role.OTHER
    assert (own_roles(survey_face(HEAD, roles=given)) == np.where(given < 0, own_roles(plain()), given)).all()


def test_new_keys_replace_the_old_and_move_the_jaw():
    jaw_open = HEAD.key_names.index("jawOpen")
    edited = replace(variants.rekeyed(HEAD, [0 * HEAD.key(0), HEAD.key(jaw_open)]), key_names=("Empty", "Open"))
    survey = with_keys(plain(), edited)
    assert survey.face.key_names == ("Empty", "Open")
    assert np.allclose(survey.face.key(1), plain().face.key(jaw_open))
    assert np.allclose(survey.jaw.key_motions, [np.zeros(6), plain().jaw.key_motions[jaw_open]])
