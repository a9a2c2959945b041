import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array, kron
from scipy.sparse.linalg import spsolve
from scipy.spatial.distance import cdist

from muscle_rig.core.physics.derivatives import linear_system
from muscle_rig.core.physics.derivatives.dissection import dissect
from muscle_rig.core.physics.derivatives.linear_system import LinearSystem

# Two blocks that nothing joins.
POINTS = np.vstack([np.add(np.indices((9, 8, 3)).reshape(3, -1).T, (shift, 0.0, 0)) for shift in (0, 20)])
NEAR = cdist(POINTS, POINTS) < 1.8
FLESH = kron(csr_array(np.diag(NEAR.sum(axis=1) + 0.5) - NEAR), eye_array(3), "csr")
SIDES = np.random.default_rng(0).normal(size=(len(POINTS), 3, 4)) * (1, 0, 1e-6, 1e6)


def contact(strength):
    """It acts one way only, between nodes far apart."""
    random = np.random.default_rng(1)
    return csr_array((random.normal(0, strength, 60), random.integers(0, POINTS.size // 2, (2, 60))), FLESH.shape)


def system(flesh, touching):
    return LinearSystem(flesh.tobsr((3, 3)).astype(np.float32), touching, POINTS)


def assert_solves(matrix, solution, side):
    truth = spsolve(matrix.tocsc(), side.ravel())
    assert np.linalg.norm(solution.ravel() - truth) <= 1e-2 * np.linalg.norm(truth)


def test_a_dissection_takes_each_node_once_and_its_cuts_are_small():
    graph = csr_array(NEAR)
    cuts = dissect(POINTS, graph.indptr, graph.indices)
    np.testing.assert_array_equal(np.sort(np.concatenate([cut.nodes for cut in cuts])), np.arange(len(POINTS)))
    assert max(len(cut.nodes) for cut in cuts if cut.parts) == 8 * 3
    assert not len(cuts[-1].nodes)


@pytest.mark.parametrize("shift", [0, 5.03], ids=["definite", "indefinite"])
def test_an_unsymmetric_system_is_solved_for_each_right_side(shift):
    flesh, touching = FLESH - shift * eye_array(POINTS.size), contact(10)
    solutions, converged = system(flesh, touching).solve_all(SIDES)
    assert converged
    for column in range(SIDES.shape[2]):
        assert_solves(flesh + touching, solutions[..., column], SIDES[..., column])


@pytest.mark.parametrize(("strength", "is_factorised"), [(0.3, False), (100, True)])
def test_the_transpose_is_factorised_only_if_iterating_fails(strength, is_factorised, monkeypatch):
    made, real = [], linear_system.Factorisation
    monkeypatch.setattr(linear_system, "Factorisation", lambda *arguments: made.append(1) or real(*arguments))
    solution, converged = system(FLESH, contact(strength)).transposed.solve(SIDES[..., 2], np.copy)
    assert converged and bool(made) == is_factorised
    assert_solves((FLESH + contact(strength)).T, solution, SIDES[..., 2])


def test_a_right_side_that_is_not_finite_is_reported_and_spoils_no_other():
    solutions, converged = system(FLESH, contact(1)).solve_all(SIDES[..., :2] + (0, np.nan))
    assert not converged and np.isfinite(solutions).all()
    assert_solves(FLESH + contact(1), solutions[..., 0], SIDES[..., 0])


@pytest.mark.parametrize("factor", [0, np.nan])
def test_a_matrix_without_an_inverse_is_reported_and_nothing_endless_is_passed_on(factor):
    solution, converged = system(factor * FLESH, contact(0)).solve(SIDES[..., 0], np.copy)
    assert not converged and np.isfinite(solution).all()
