from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

import heads
from core.face import variants
from muscle_rig.core.errors import RigError
from muscle_rig.core.face.welding import weld
from muscle_rig.core.registration.surveying import survey_face, with_keys

# Two triangles with their own copies of a common edge, as at a seam or between closed lips.
POINTS = np.array([[0.0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 0], [0, 0, 0], [0, 0, -1]])
TRIANGLES = [[0, 1, 2], [3, 4, 5]]
LOWER = np.arange(6)[:, None] > 2


def test_a_soup_of_triangles_becomes_the_mesh_it_came_from():
    head = heads.procedural_head()
    corners = head.triangles.ravel()
    welded = weld(variants.picked(head, corners, np.arange(len(corners)).reshape(-1, 3)))
    assert ((welded[:, None] == welded[::50]) == (corners[:, None] == corners[::50])).all()
    assert welded.max() + 1 == len(head.neutral)


def test_vertices_that_move_together_are_one():
    assert weld(variants.keyed_mesh(POINTS, TRIANGLES, [POINTS])).tolist() == [0, 1, 2, 1, 0, 3]


def test_one_key_among_many_keeps_closed_lips_apart():
    keys = [*[POINTS] * 300, LOWER * (0, 0, -0.001)]
    assert weld(variants.keyed_mesh(POINTS, TRIANGLES, keys)).tolist() == [0, 1, 2, 3, 4, 5]


def test_a_bone_keeps_closed_lips_apart():
    face = variants.keyed_mesh(POINTS, TRIANGLES, [POINTS])
    assert weld(replace(face, skin_weights=csr_array(LOWER * 1.0), bone_names=("Jaw",))).tolist() == [0, 1, 2, 3, 4, 5]


def test_parts_that_only_touch_stay_apart():
    points = np.r_[POINTS[:3], -POINTS[:3]]
    assert weld(variants.keyed_mesh(points, TRIANGLES, [points])).tolist() == [0, 1, 2, 3, 4, 5]


def test_a_new_key_that_parts_a_seam_asks_for_a_new_build():
    face = variants.split(heads.procedural_head(), 0.03)
    survey, keys = survey_face(face), variants.dense_keys(face)
    assert np.allclose(with_keys(survey, face).face.key(0), survey.face.key(0))
    keys[2, -1] += 0.002
    with pytest.raises(RigError, match=r'"Key 3" parts vertices.*Build again'):
        with_keys(survey, variants.rekeyed(face, keys))
