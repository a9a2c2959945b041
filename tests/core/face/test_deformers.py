"""Against closed forms and finite differences. tests/forms/test_bends.py compares them with Blender."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

from muscle_rig.core.face import deformers


def test_preserve_volume_turns_a_point_half_way_without_shortening_it():
    pivot, points = np.array([1.0, 2, 3]), np.random.default_rng(0).normal(size=(5, 3))
    turn, half = (Rotation.from_rotvec((0, angle, 0)).as_matrix() for angle in (1.4, 0.7))
    bones = np.array([np.eye(3, 4), np.c_[turn, pivot - turn @ pivot]])
    moved, jacobians = deformers.dual_quaternion_skinning(points, csr_array(np.full((5, 2), 0.5)), bones)
    np.testing.assert_allclose(moved, (points - pivot) @ half.T + pivot, atol=1e-12)
    np.testing.assert_allclose(jacobians, np.tile(half, (5, 1, 1)), atol=1e-12)


@pytest.mark.parametrize("spline", deformers.SPLINES)
def test_a_lattice_has_the_derivatives_of_its_moves_and_reproduces_a_shift(spline):
    random = np.random.default_rng(1)
    places, moves, way = random.uniform(-1, 4, (50, 3)), random.normal(size=(5, 1, 3, 3)), random.normal(size=3)
    after, before = (deformers.lattice_moves(places + step * way, moves, [spline] * 3)[0] for step in (1e-6, -1e-6))
    np.testing.assert_allclose(
        deformers.lattice_moves(places, moves, [spline] * 3)[1] @ way, (after - before) / 2e-6, atol=1e-6
    )
    np.testing.assert_allclose(deformers.lattice_moves(places, 0 * moves + way, [spline] * 3)[0], np.tile(way, (50, 1)))
