import numpy as np
import pytest
from scipy.spatial import ConvexHull

from muscle_rig.core.geometry.surface import Surface, unit
from muscle_rig.core.geometry.winding import edge_lengths, inward_triangles, opposite_sides, pieces, sides

BALL = unit(np.random.default_rng(0).normal(size=(300, 3)))


def test_pieces_are_numbered_by_first_occurrence():
    assert pieces(np.array([[4, 0], [3, 1], [5, 3]]), 6).tolist() == [0, 1, 2, 1, 0, 1]


def test_opposite_sides_leave_out_borders_fins_and_collapsed_triangles():
    triangles = np.array([[0, 1, 2], [2, 1, 3], [0, 2, 4], [2, 0, 5], [1, 2, 2]])
    assert sides(triangles)[opposite_sides(triangles)].tolist() == [[[1, 2]], [[2, 1]]]


def test_an_edge_of_two_triangles_has_its_length_once():
    square = Surface(np.array([[0.0, 0, 0], [3, 0, 0], [3, 4, 0], [0, 4, 0]]), np.array([[0, 1, 2], [0, 2, 3]]))
    assert np.allclose(edge_lengths(square).toarray(), [[0, 3, 5, 4], [3, 0, 4, 0], [5, 4, 0, 3], [4, 0, 3, 0]])


@pytest.mark.parametrize("lowest", [-1, 0.3], ids=["ball", "cap"])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_inward_triangles_are_those_that_face_the_centre(lowest, share):
    triangles = ConvexHull(BALL).simplices
    triangles = triangles[BALL[triangles, 2].mean(1) > lowest]
    inward = np.random.default_rng(1).random(len(triangles)) < share
    triangles = np.where(((np.linalg.det(BALL[triangles]) < 0) == inward)[:, None], triangles, triangles[:, ::-1])
    assert (inward_triangles(Surface(BALL + 100, triangles)) == inward).all()
