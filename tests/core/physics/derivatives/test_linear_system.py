import numpy as np
from scipy.sparse import csr_array, eye_array

from muscle_rig.core.geometry.cholesky import factorised
from muscle_rig.core.physics.derivatives.linear_system import solve_all

SIZE = 60


def solved(matrix, right_sides):
    return solve_all(csr_array(matrix), factorised(csr_array(eye_array(SIZE))), right_sides)


def test_an_unsymmetric_system_converges():
    random = np.random.default_rng(0)
    matrix, right_sides = np.eye(SIZE) + random.normal(0, 0.08, (SIZE, SIZE)), random.normal(size=(3, SIZE))
    right_sides[1] = 0
    solutions, converged = solved(matrix, right_sides)
    assert converged
    assert np.linalg.norm(solutions @ matrix.T - right_sides) < 1e-3 * np.linalg.norm(right_sides)


def test_one_right_side_that_does_not_converge_is_reported_and_spoils_no_other():
    shifting, right_sides = np.roll(np.eye(SIZE), 1, axis=0), np.array([np.ones(SIZE), np.eye(SIZE)[0]])
    solutions, converged = solved(shifting, right_sides)
    assert not converged
    np.testing.assert_allclose(solutions[0], 1)


def test_numbers_that_are_not_finite_are_reported_and_not_passed_on():
    for matrix, right_sides in (np.nan * np.eye(SIZE), np.ones((1, SIZE))), (np.eye(SIZE), np.full((1, SIZE), np.nan)):
        solutions, converged = solved(matrix, right_sides)
        assert not converged and np.isfinite(solutions).all()
