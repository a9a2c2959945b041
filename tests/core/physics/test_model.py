from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize

from muscle_rig.core.anatomy.muscles import Fibres
from muscle_rig.core.geometry import tetrahedra
from muscle_rig.core.physics.cells import Cells
from muscle_rig.core.physics.fibres import FibreTension
from muscle_rig.core.physics.model import Model
from muscle_rig.core.physics.preconditioner import Preconditioner
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.terms import total_gradient
from rigs import assert_derivatives_agree, pose_of, rigged
from shapes import block


@pytest.fixture(scope="module")
def model():
    return Model(*rigged(), Settings(follow_sculpt=0.8), np.float64)


@pytest.mark.parametrize("term", range(3), ids=["cells", "fibres", "springs"])
@pytest.mark.parametrize("noise", [0.1, 2], ids=["mild", "inverted"])
def test_forces_and_hessians_agree_with_finite_differences(model, term, noise):
    problem = model.posed(pose_of(model.rig, mouthPucker=0.8, jawOpen=0.4, extra={"masseter.L": 0.5}))
    assert_derivatives_agree(
        problem.terms[term], np.random.default_rng(0).normal(0, noise, model.rig.flesh.nodes.shape)
    )


def test_the_preconditioner_nearly_inverts_its_matrix(model):
    matrix = model.scalar_stiffness
    u = np.random.default_rng(0).normal(size=model.rig.flesh.nodes.shape)
    error = Preconditioner(matrix)((matrix @ u).astype(np.float32)) - u
    assert np.linalg.norm(error) < 0.1 * np.linalg.norm(u)


def test_an_isolated_muscle_shortens_and_bulges_as_the_closed_form_says():
    nodes, tets = block(6, 2, 2)
    flesh = SimpleNamespace(nodes=nodes, tets=tets, fractions=np.ones(len(tets)), is_lid=np.zeros(len(tets) // 5))
    ones, still = np.ones(len(tets)), np.zeros_like(nodes)
    fibres = Fibres(np.arange(len(tets)), np.zeros(len(tets), int), ones, np.outer(ones, (1, 0, 0)), ones)
    terms = (
        Cells(flesh, np.full(len(nodes), 160.0), 10_000, still[:, 0], float).posed(still, np.ones(len(tets) // 5)),
        FibreTension(flesh, fibres, np.array([300.0]), still[:, 0], float).posed(still, np.zeros(1), np.full(1, 0.5)),
    )

    def energy(u):
        return sum(term.energy(u.reshape(-1, 3)) for term in terms), total_gradient(terms, u.reshape(-1, 3)).ravel()

    settled = nodes + minimize(energy, still.ravel(), jac=True, method="L-BFGS-B", tol=1e-13).x.reshape(-1, 3)
    s, *across = np.ptp(settled, axis=0) / np.ptp(nodes, axis=0)
    assert s < 0.85
    np.testing.assert_allclose(across, s**-0.5, rtol=0.01)
    assert np.isclose(tetrahedra.volumes(settled, tets).sum(), 24, rtol=0.01)
    # The solid's push along the fibre balances the fibre's pull.
    assert np.isclose(2 * (60 + 20 / s) * (s**-2 - s), 150 * (1 - 25 / 6 * (s - 1) ** 2), rtol=0.02)
