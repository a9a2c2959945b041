from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import heads
from muscle_rig.core.geometry import tetrahedra
from muscle_rig.core.physics.foresight import Foresight
from muscle_rig.core.physics.settings import PRESETS, Settings
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.physics.solvers.lbfgs import Lbfgs
from muscle_rig.core.physics.solvers.newton import Newton
from rigs import furthest, pose_of, rig_of, rigged

MIXED = {"mouthPucker": 0.8, "mouthFunnel": 0.5, "jawOpen": 0.3}


@pytest.fixture(scope="module")
def rig():
    return rigged()[0]


@pytest.fixture(scope="module")
def simulation():
    return Simulation(*rigged(), Settings())


def test_the_neutral_is_exact_after_any_pose(rig, simulation):
    simulation.solve(pose_of(rig, mouthPucker=0.2))
    neutral = simulation.solve(pose_of(rig))
    assert neutral.converged
    assert furthest(neutral.correction) < 1e-4
    assert not neutral.activations.any()


def test_flesh_keeps_the_volume_that_the_keys_lose(rig, simulation):
    flesh, pose = rig.flesh, pose_of(rig, **MIXED)
    morphed = rigged()[1].positions(rig.survey, flesh, pose)
    lips = np.linalg.norm(flesh.nodes[flesh.tets].mean(axis=1) - rig.survey.features["upper_lip_inner"], axis=1) < 15
    rest, keyed, simulated = (
        (flesh.fractions * tetrahedra.volumes(nodes, flesh.tets))[lips].sum()
        for nodes in (flesh.nodes, morphed, morphed + simulation.solve(pose).u)
    )
    assert abs(keyed / rest - 1) > 0.15
    assert abs(simulated / rest - 1) < 0.02


@pytest.mark.parametrize("weights", [MIXED, {"mouthPress": 1, "mouthRollLower": 0.7, "mouthSmileLeft": 0.5}])
def test_the_fast_solver_agrees_with_newton(rig, simulation, weights):
    pose = pose_of(rig, **weights)
    reference = Simulation(*rigged(), Settings(tolerance=1e-3), Newton).solve(pose)
    assert reference.converged
    assert furthest(reference.correction) > 0.5
    assert furthest(simulation.solve(pose).correction, reference.correction) < 0.05


def test_a_symmetric_pose_stays_symmetric(rig, simulation):
    rest = rig.survey.face.neutral[rig.moved]
    apart, twins = KDTree(rest).query(rest * (-1, 1, 1))
    correction = simulation.solve(pose_of(rig, mouthSmileLeft=0.6, mouthSmileRight=0.6, **MIXED)).correction
    assert np.mean(apart < 1e-3) > 0.99
    assert furthest(correction[apart < 1e-3], (correction[twins] * (-1, 1, 1))[apart < 1e-3]) < 0.1


def test_a_rigid_motion_of_the_head_changes_nothing(rig, simulation):
    face, rotation = heads.procedural_head(), Rotation.from_rotvec([0.5, -1, 2]).as_matrix()
    keys = (face.keys.toarray().reshape(len(face.key_names), -1, 3) @ rotation.T).reshape(face.keys.shape)
    turned = rig_of(replace(face, neutral=face.neutral @ rotation.T + 3, keys=type(face.keys)(keys, dtype=np.float32)))
    corrections = np.zeros((2, *rig.survey.face.neutral.shape))
    corrections[0, rig.moved] = simulation.solve(pose_of(rig, **MIXED)).correction
    corrections[1, turned[0].moved] = Simulation(*turned, Settings()).solve(pose_of(rig, **MIXED)).correction
    assert furthest(*corrections) < 0.05


@pytest.mark.parametrize("solver", [Lbfgs, Newton])
def test_it_recovers_from_inverted_elements(rig, solver):
    flesh = rig.flesh
    crumpled = np.random.default_rng(0).normal(0, 3, flesh.nodes.shape)
    crumpled[np.linalg.norm(flesh.nodes - (45, 10, -50), axis=1) > 20] = 0
    assert (tetrahedra.volumes(flesh.nodes + crumpled, flesh.tets) < 0).sum() > 30
    solution = Simulation(*rigged(), Settings(contact=False), solver).solve(pose_of(rig), crumpled)
    assert solution.converged
    assert furthest(solution.correction) < 0.05


def test_trusting_the_sculpts_keeps_each_key_exact_and_still_corrects_a_mix(rig):
    trusting = Simulation(*rigged(), PRESETS["TRUST_SCULPTS"])
    for key in rig.survey.face.key_names:
        assert furthest(trusting.solve(pose_of(rig, **{key: 1})).correction) < 0.05, key
    assert furthest(trusting.solve(pose_of(rig, **MIXED)).correction) > 0.2


def test_one_key_can_be_left_as_sculpted(rig, simulation):
    puffed, leaving = pose_of(rig, cheekPuff=1), Simulation(*rigged(), Settings(as_sculpted={"cheekPuff": 1}))
    assert furthest(leaving.solve(puffed).correction) < 0.05 < furthest(simulation.solve(puffed).correction)
    assert furthest(leaving.solve(pose_of(rig, mouthPucker=1)).correction) > 0.5


def test_the_papers_model_resists_a_blink_and_ours_follows_it(rig, simulation):
    blink = pose_of(rig, eyeBlinkLeft=1)
    paper = Simulation(*rigged(), PRESETS["PAPER"]).solve(blink)
    assert paper.converged
    assert furthest(paper.correction) > 3 * furthest(simulation.solve(blink).correction)


def test_added_activation_raises_one_corner_of_the_mouth(rig, simulation):
    correction = simulation.solve(pose_of(rig, extra={"zygomaticus_major.L": 1})).correction
    corners = [rig.survey.features["mouth_corner" + side] for side in (".L", ".R")]
    left, right = correction[KDTree(rig.survey.face.neutral[rig.moved]).query(corners)[1]]
    assert left[2] > 0.5
    assert np.linalg.norm(right) < 0.3 * np.linalg.norm(left)


def test_a_solve_that_runs_out_of_iterations_says_so(rig, simulation, monkeypatch):
    monkeypatch.setattr(Lbfgs, "most_advances", 1)
    assert not simulation.solve(pose_of(rig, **MIXED), np.zeros_like(rig.flesh.nodes)).converged


def test_the_border_stays_with_the_keys(rig):
    u = Simulation(*rigged(), PRESETS["PAPER"]).solve(pose_of(rig, jawOpen=1)).u
    assert furthest(u[rig.flesh.is_border]) < 0.01 * furthest(u)


def test_foresight_learns_a_linear_response_from_changes_in_any_direction():
    random, foresight, u = np.random.default_rng(0), Foresight(), np.ones((50, 3))
    response, directions = random.normal(size=(50, 3, 4)), np.linalg.qr(random.normal(size=(30, 4)))[0]
    assert foresight.moved(u, directions[:, 0]) is u
    *past, coming = random.normal(size=(17, 4))
    for change in past:
        foresight.learn(directions @ change, response @ change)
    true = response @ coming
    assert furthest(foresight.moved(u, directions @ coming) - u - true) < 0.02 * furthest(true)
    assert (foresight.moved(u, np.zeros(30)) == u).all()


def test_a_warm_start_saves_iterations(rig, simulation):
    counts = [simulation.solver.iterations]
    for pucker, start in (0.8, np.zeros_like(rig.flesh.nodes)), (0.801, None):
        simulation.solve(pose_of(rig, **MIXED | {"mouthPucker": pucker}), start)
        counts.append(simulation.solver.iterations)
    cold, warm = np.diff(counts)
    assert warm < cold / 2
