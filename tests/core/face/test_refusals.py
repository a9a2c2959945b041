"""What is no face gets an error that says why; what is uncertain gets a doubt."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial import ConvexHull

import heads
from core.face import variants
from core.face.surveys import own_points, plain
from muscle_rig.core.errors import RigError
from muscle_rig.core.face import validation
from muscle_rig.core.geometry.surface import unit
from muscle_rig.core.registration.surveying import survey_face, with_keys

HEAD = heads.procedural_head()


def cube(subdivisions):
    points = np.array([*product((-1.0, 1.0), repeat=3)])
    face = variants.keyed_mesh(points, ConvexHull(points).simplices, [points * (points[:, :1] > 0)])
    for _ in range(subdivisions):
        face = variants.subdivided(face)
    return face


def spoiled(array, index):
    array = array.copy()
    array[index] = np.nan
    return array


def strip(count):
    points = np.c_[np.arange(count), np.arange(count) % 2, np.zeros(count)]
    return variants.keyed_mesh(points, np.arange(count - 2)[:, None] + np.arange(3), [points])


REFUSED = {
    "only 8 vertices": lambda: cube(0),
    "does not look like a face": lambda: cube(4),
    "only 0 vertices": lambda: replace(HEAD, neutral=0 * HEAD.neutral),
    "Some vertices have coordinates that are NaN": lambda: replace(HEAD, neutral=spoiled(HEAD.neutral, 7)),
    '"Key 4" has coordinates that are NaN': lambda: variants.rekeyed(HEAD, spoiled(variants.dense_keys(HEAD), (3, 0))),
    "bone weights are NaN": lambda: variants.boned(HEAD, *spoiled(np.zeros((2, len(HEAD.neutral))), (0, 5))),
    "no polygons": lambda: replace(HEAD, triangles=HEAD.triangles[:0]),
    "2,000,001 vertices, and the limit": lambda: replace(HEAD, neutral=np.zeros((validation.MOST_VERTICES + 1, 3))),
    "skin has 500,001 vertices, and the limit": lambda: strip(validation.MOST_SKIN_VERTICES + 1),
    "1,001 shape keys, and the limit": lambda: replace(
        HEAD, keys=csr_array((1001, HEAD.neutral.size)), key_names=("Key",) * 1001
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_it_is_refused(message):
    face = REFUSED[message]()
    with pytest.raises(RigError, match=message):
        survey_face(face)


@pytest.mark.parametrize(
    ("message", "change"),
    [
        ("mirrored", lambda point: point * (-1, 1, 1)),
        ("in one line", lambda point: point * (1, 0, 0)),
        ("not on the skin", lambda point: point + 5),
        ("no valid position", lambda point: point * np.nan),
    ],
)
def test_badly_placed_points_are_refused(message, change):
    points = own_points(plain())
    placed = {name: change(points[name]) for name in points if name.startswith(("eye_outer", "mouth_corner"))}
    with pytest.raises(RigError, match=message):
        survey_face(HEAD, placed)


@pytest.mark.parametrize("seed", range(6))
def test_a_ball_with_keys_on_one_side_is_refused(seed):
    random = np.random.default_rng(seed)
    points, centres = unit(random.normal(size=(3000, 3))), unit(random.normal(size=(6, 1, 3)) - np.array([0, 1.5, 0]))
    keys = np.exp(-10 * np.square(points - centres).sum(2, keepdims=True)) * random.normal(0, 0.2, (6, 1, 3))
    with pytest.raises(RigError, match="does not look like a face"):
        survey_face(variants.keyed_mesh(points, ConvexHull(points).simplices, keys))


def test_unknown_points_and_roles_are_refused():
    with pytest.raises(RigError, match='no feature point called "navel"'):
        survey_face(HEAD, {"navel": np.zeros(3)})
    with pytest.raises(RigError, match="do not fit this mesh"):
        survey_face(HEAD, roles=np.zeros(5, int))


def test_keys_of_another_mesh_are_refused():
    with pytest.raises(RigError, match="edited since Build"):
        with_keys(plain(), variants.split(HEAD, 0.03))


def test_a_point_placed_in_the_air_is_doubted():
    survey = survey_face(HEAD, {"forehead": np.array([0, -0.1, 0.07])})
    assert any("far from the skin: forehead" in doubt for doubt in survey.doubts)


def test_a_face_without_one_eye_is_doubted():
    hole = np.linalg.norm(HEAD.neutral - (0.045, 0.005, 0), axis=1) < 0.04
    survey = survey_face(variants.cut(HEAD, ~hole), {n: p for n, p in own_points(plain()).items() if p[0] < 0.001})
    assert any("eye_outer.L" in doubt and "Check the feature points" in doubt for doubt in survey.doubts)
