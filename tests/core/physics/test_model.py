from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize

from muscle_rig.core.anatomy.lip_line import STATIONS
from muscle_rig.core.anatomy.muscles import Fibres
from muscle_rig.core.face.pose import Grips, History
from muscle_rig.core.geometry import tetrahedra
from muscle_rig.core.physics.derivatives.models import PoseDerivatives
from muscle_rig.core.physics.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.energies.cells import Cells
from muscle_rig.core.physics.energies.energy import Energy, Unposed
from muscle_rig.core.physics.energies.fibres import FibreTension
from muscle_rig.core.physics.energies.load import Load
from muscle_rig.core.physics.hessian import Hessian
from muscle_rig.core.physics.model import ENERGIES, Model
from muscle_rig.core.physics.oscillators import FREQUENCIES
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.solvers.preconditioner import Preconditioner
from muscle_rig.core.physics.terms import total_gradient
from rigs import assert_derivatives_agree, furthest, pose_of, rigged
from shapes import block

each_energy = pytest.mark.parametrize("kind", ENERGIES, ids=[energy.__name__ for energy in ENERGIES])


@cache
def model_of(living):
    settings = Settings(follow_sculpt=0.8, as_sculpted={"mouthPucker": 0.5}, living=living, strict_volume=0.5)
    return Model(*rigged(), settings, np.float64)


@pytest.fixture
def model():
    return model_of(False)


def alone(kind, monkeypatch):
    """A model that has this energy and no other."""
    model = model_of(kind.applies(Settings(living=True)))
    monkeypatch.setattr(model, "energies", [energy for energy in model.energies if type(energy) is kind])
    return model


def tensed(rig):
    """Every other muscle has activation added, which takes some to their limit, or taken away; and every load acts."""
    chance = np.random.default_rng(0)
    added = np.resize([0, 0.9, 0, -0.9, 0.9], len(rig.muscles.names))
    grips = Grips(np.array([(50.0, 5, -60)]), np.array([(0.8, -0.6, 0)]), np.array([(0, 0, 3.0)]), np.array([100.0]))
    history = History(chance.normal(0, 0.01, (len(FREQUENCIES), 2, 3, 4)), np.full(len(STATIONS), 2.0), grips)
    pose = pose_of(rig, mouthPucker=0.8, jawOpen=0.2)
    return replace(pose, extra_activations=added, gravity=np.array([0, 1.0, 1]), air=0.5, history=history)


def noise(model, size):
    return np.random.default_rng(0).normal(0, size, model.rig.flesh.nodes.shape)


@each_energy
@pytest.mark.parametrize("size", [0.1, 2], ids=["mild", "inverted"])
def test_forces_and_hessians_agree_with_finite_differences(kind, size, monkeypatch):
    model = alone(kind, monkeypatch)
    assert_derivatives_agree(*model.posed(tensed(model.rig)).terms, noise(model, size))


@each_energy
def test_derivatives_by_the_pose_agree_with_finite_differences(kind, monkeypatch):
    model = alone(kind, monkeypatch)
    pose, u = tensed(model.rig), noise(model, 0.1)
    way = pose_of(model.rig, mouthPucker=1, jawOpen=-0.5).weights
    ahead, behind = (
        total_gradient(model.posed(replace(pose, weights=pose.weights + step * way)).terms, u) for step in (1e-5, -1e-5)
    )
    problem, adjoint = model.posed(pose), np.random.default_rng(1).normal(size=u.shape)
    change = model.drive_derivative(problem.drive, way, 0 * pose.bones)
    derivative = model.gradient_derivative(problem, u, change)
    assert model.weighted_derivatives(problem, u, adjoint, [change]) == pytest.approx(np.vdot(adjoint, derivative))
    assert np.linalg.norm(derivative - (ahead - behind) / 2e-5) <= 1e-4 * np.linalg.norm(derivative)
    assert derivative.any() != issubclass(kind, Unposed)


class Weight(Energy):
    """Each node is drawn down, the more as the first key rises."""

    def posed(self, at):
        return Load(self._force(1 + at.pose.weights[0]))

    def gradient_derivative(self, term, u, change):
        return -self._force(change.pose.weights[0])

    def _force(self, amount):
        return np.full(self.body.rig.flesh.nodes.shape, (0, 0, -100 * amount), self.body.dtype)


def test_a_new_energy_is_one_line_and_its_derivatives_follow(monkeypatch):
    rig, morphs = rigged()
    pose, way = pose_of(rig, **{rig.survey.face.key_names[0]: 0.1}), np.eye(1, len(rig.survey.face.key_names))
    others = Model(rig, morphs, Settings(), np.float64).posed(pose).terms

    monkeypatch.setattr("muscle_rig.core.physics.model.ENERGIES", [*ENERGIES, Weight])

    face = SimulatedFace(rig, morphs, Settings(contact=False, tolerance=1e-7))
    posed = face.at(pose)
    assert posed.solution.correction[:, 2].mean() < -0.1
    assert furthest(total_gradient(others, posed.solution.u), (0, 0, -110)) < 1e-3
    ahead, behind = (face.at(replace(pose, weights=pose.weights + h * way[0])).positions for h in (1e-4, -1e-4))
    [column] = posed.jacobian(PoseDerivatives(way, 0 * pose.bones[None]))
    assert np.linalg.norm(column - (ahead - behind) / 2e-4) < 1e-4 * np.linalg.norm(column)


def test_the_scalar_stiffness_is_the_hessian_for_a_shift_and_near_it_for_a_ripple(model):
    rest, matrix = np.zeros_like(model.rig.flesh.nodes), model.scalar_stiffness
    hessian = Hessian(len(rest))
    for term in model.posed(pose_of(model.rig)).terms:
        term.add_hessian(rest, hessian)
    np.testing.assert_allclose(hessian.matrix() @ np.ones(rest.size), (matrix @ (rest + 1)).ravel(), 1e-6, 1e-6)
    ripple = noise(model, 1) * ~model.rig.flesh.is_border[:, None]
    assert 1 < ripple.ravel() @ hessian.matrix() @ ripple.ravel() / np.vdot(ripple, matrix @ ripple) < 5


def test_thin_lids_are_tracked_harder_than_the_cheek():
    rig, morphs = rigged()
    without_others = Settings(flesh_track_length=np.inf, muscle_track_length=np.inf)
    springs = Model(rig, morphs, without_others, np.float64).scalar_stiffness.sum(axis=1)
    springs[rig.pins.nodes] = springs[rig.flesh.is_border] = 0
    lid, cheek = (
        springs[np.linalg.norm(rig.flesh.nodes - spot, axis=1) < 8].mean()
        for spot in (rig.survey.features["lid_upper.L"], (50, 5, -45))
    )
    assert lid > 10 * max(cheek, 1)


def test_the_preconditioner_nearly_inverts_its_matrix(model):
    matrix = model.scalar_stiffness
    u = np.random.default_rng(0).normal(size=model.rig.flesh.nodes.shape)
    error = Preconditioner(matrix)((matrix @ u).astype(np.float32)) - u
    assert np.linalg.norm(error) < 0.1 * np.linalg.norm(u)


def isolated_muscle(activation):
    """A block along X: its nodes and tetrahedra, and the terms of its cells and its fibres."""
    nodes, tets = block(6, 2, 2)
    flesh = SimpleNamespace(nodes=nodes, tets=tets, fractions=np.ones(len(tets)), is_lid=np.zeros(len(tets) // 5))
    ones, still = np.ones(len(tets)), np.zeros_like(nodes)
    fibres = Fibres(np.arange(len(tets)), np.zeros(len(tets), int), ones, np.outer(ones, (1, 0, 0)), ones)
    body = SimpleNamespace(
        rig=SimpleNamespace(flesh=flesh, muscles=SimpleNamespace(fibres=fibres)),
        settings=Settings(bulk_modulus=10_000, fibre_stress=300),
        dtype=float,
        stress_scale=1,
        strengths=np.ones(1),
        follow=still[:, 0],
        shear=np.full(len(nodes), 160.0),
        sculpted=lambda _: lambda _: np.ones(len(tets) // 5),
    )
    at = SimpleNamespace(pose=SimpleNamespace(weights=None), morph=still, own=0 * ones, activations=activation * ones)
    return nodes, tets, [Cells(body).posed(at), FibreTension(body).posed(at)]


def test_a_slack_muscle_resists_stretching_as_the_closed_form_says():
    nodes, _, (_, fibres) = isolated_muscle(0)
    pull = total_gradient([fibres], nodes * (0.3, 0, 0))[nodes[:, 0] == nodes[:, 0].max(), 0].sum()
    assert pull / 4 == pytest.approx(300 * 0.05 * (np.exp(6.6 * 0.3) - 6.6 * 0.3 - 1))


def test_an_isolated_muscle_shortens_and_bulges_as_the_closed_form_says():
    nodes, tets, terms = isolated_muscle(0.5)

    def energy(u):
        return sum(term.energy(u.reshape(-1, 3)) for term in terms), total_gradient(terms, u.reshape(-1, 3)).ravel()

    settled = nodes + minimize(energy, 0 * nodes.ravel(), jac=True, method="L-BFGS-B", tol=1e-13).x.reshape(-1, 3)
    s, *across = np.ptp(settled, axis=0) / np.ptp(nodes, axis=0)
    assert s < 0.85
    np.testing.assert_allclose(across, s**-0.5, rtol=0.01)
    assert np.isclose(tetrahedra.volumes(settled, tets).sum(), 24, rtol=0.01)
    # The solid's push along the fibre balances the fibre's pull.
    assert np.isclose(2 * (60 + 20 / s) * (s**-2 - s), 150 * (1 - 25 / 6 * (s - 1) ** 2), rtol=0.02)
