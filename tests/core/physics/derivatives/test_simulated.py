from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

import heads
from muscle_rig.core.anatomy.rig import TET_COUNTS
from muscle_rig.core.physics import drive
from muscle_rig.core.physics.derivatives import linear_system, two_levels
from muscle_rig.core.physics.derivatives.models import PlainKeys, PoseDerivatives
from muscle_rig.core.physics.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.physics.solvers.newton import Newton
from muscle_rig.core.progress import finish
from rigs import pose_of, rig_of, rigged, skin

PIVOT = np.array([0, 70.0, -15])
OPEN = {"mouthPucker": 0.5, "jawOpen": 0.3, "mouthSmileLeft": 0.4}
PRESSED = {"jawOpen": 0.2, "mouthClose": 0.4, "mouthRollLower": 0.6, "mouthSmileLeft": 0.2}


def stepped(pose, weights, bones, step):
    return replace(pose, weights=pose.weights + step * weights, bones=pose.bones + step * bones)


def errors(rig, morphs, contact, pose, derivatives, step=2e-4, living=False):
    """Of each column of the Jacobian, relative to central differences of the converged face."""
    settings = Settings(contact=contact, tolerance=1e-7, as_sculpted={"mouthPucker": 0.5}, living=living)
    posed, newton = SimulatedFace(rig, morphs, settings).at(pose), Simulation(rig, morphs, settings, Newton)
    found, u = [], posed.solution.u
    for column, *change in zip(posed.jacobian(derivatives), *derivatives):
        after, before = stepped(pose, *change, step), stepped(pose, *change, -step)
        ahead = newton.solve(after, u)
        behind = newton.solve(before, 2 * u - ahead.u)
        assert ahead.converged and behind.converged
        difference = (skin(rig, after, ahead) - skin(rig, before, behind)) / (2 * step)
        found.append(np.linalg.norm(column - difference) / np.linalg.norm(column))
    return np.array(found)


def by_bone(pose, bone, pivot):
    """A bone's six coordinates, such as the jaw's: turns about X, Y and Z through the pivot, then shifts."""
    bones = np.zeros((6, *pose.bones.shape))
    bones[:3, bone] = np.cross(np.eye(3)[:, None], (pose.bones[bone] - np.c_[np.zeros((3, 3)), pivot]).T).swapaxes(1, 2)
    bones[3:, bone, :, 3] = np.eye(3)
    return PoseDerivatives(np.zeros((6, len(pose.weights))), bones)


def by_keys(rig, names):
    chosen = [rig.survey.face.key_names.index(name) for name in names]
    return PoseDerivatives(*(derivatives[chosen] for derivatives in PoseDerivatives.of_keys(rig.survey.face)))


@pytest.fixture(scope="module")
def boned():
    """The procedural head with a jaw bone in place of its jaw keys, a little open."""
    face, survey = heads.procedural_head(), rigged()[0].survey
    kept = [key for key, name in enumerate(face.key_names) if name not in ("jawOpen", "mouthClose")]
    weights = csr_array(survey.jaw.skin_weights[survey.welded, None])
    names = tuple(face.key_names[key] for key in kept)
    return rig_of(replace(face, keys=face.keys[kept], key_names=names, skin_weights=weights, bone_names=("jaw",)))


def jaw_turned(pose, angle):
    rotation = Rotation.from_rotvec([angle, 0.01, 0]).as_matrix()
    return replace(pose, bones=np.c_[rotation, PIVOT - rotation @ PIVOT][None])


@pytest.mark.parametrize(("weights", "contact", "limit"), [(OPEN, False, 1e-4), (PRESSED, True, 1e-2)])
def test_derivatives_by_keys_agree_with_central_differences(weights, contact, limit):
    rig, morphs = rigged()
    assert errors(rig, morphs, contact, pose_of(rig, **weights), by_keys(rig, weights)).max() < limit


@pytest.mark.parametrize(("angle", "contact", "limit"), [(0.1, False, 1e-4), (-0.025, True, 1e-2)])
def test_derivatives_by_the_jaws_six_coordinates_agree_too(boned, angle, contact, limit):
    pose = jaw_turned(pose_of(boned[0], mouthPucker=0.3, mouthSmileLeft=0.2), angle)
    derivatives = by_bone(pose, 0, PIVOT)
    derivatives.bones[3:] *= 50  # a turn of 1 moves the chin by 100 mm
    assert errors(*boned, contact, pose, derivatives, 5e-5).max() < limit
    for column, *change in zip(PlainKeys(boned[0].survey.face).at(pose).jacobian(derivatives), *derivatives):
        ahead, behind = (skin(boned[0], stepped(pose, *change, step)) for step in (2e-4, -2e-4))
        assert np.linalg.norm(column - (ahead - behind) / 4e-4) < 1e-8 * np.linalg.norm(column)


@pytest.mark.parametrize(("weights", "contact", "limit"), [(OPEN, False, 1e-3), (PRESSED, True, 1e-2)])
def test_derivatives_of_living_tissue_agree_under_weight_and_with_muscles_flexed(weights, contact, limit):
    rig, morphs = rigged()
    pose = pose_of(rig, extra={"zygomaticus_major.L": -1, "mentalis.R": 0.5}, **weights)
    pose = replace(pose, gravity=np.array([0, 1.0, 1]))
    assert errors(rig, morphs, contact, pose, by_keys(rig, weights), living=True).max() < limit


def test_derivatives_of_living_tissue_by_the_jaw_agree_too(boned):
    pose = jaw_turned(pose_of(boned[0], mouthPucker=0.6, mouthSmileLeft=0.5), 0.2)
    derivatives = PoseDerivatives(*(own[:1] for own in by_bone(pose, 0, PIVOT)))
    assert errors(*boned, False, pose, derivatives, 5e-5, living=True).max() < 1e-4


def test_leaving_activation_out_is_noticed(monkeypatch):
    rig, morphs = rigged()
    monkeypatch.setattr(drive, "activation_derivatives", lambda muscles, *_: np.zeros(len(muscles.names)))
    assert errors(rig, morphs, False, pose_of(rig, **OPEN), by_keys(rig, ["mouthPucker"])).max() > 1e-3


@pytest.mark.parametrize("living", [False, True])
def test_the_adjoint_gives_the_jacobians_product(living):
    rig, morphs = rigged()
    posed, derivatives = (
        SimulatedFace(rig, morphs, Settings(living=living)).at(pose_of(rig, **PRESSED)),
        by_keys(rig, PRESSED),
    )
    by_positions = np.random.default_rng(0).normal(size=posed.positions.shape)
    product = np.tensordot(posed.jacobian(derivatives), by_positions, 2)
    assert posed.derivatives_converged
    assert np.linalg.norm(posed.gradient(by_positions, derivatives) - product) < 2e-3 * np.linalg.norm(product)
    assert posed.derivatives_converged


def test_a_rig_too_fine_to_factorise_keeps_its_own_positions_and_borrows_a_fair_jacobian(monkeypatch):
    monkeypatch.setattr(two_levels, "MOST_FACTORISED", 0)
    monkeypatch.setitem(TET_COUNTS, "NORMAL", 9_000)
    rig, morphs = rigged()
    pose, derivatives = pose_of(rig, mouthPucker=0.6, jawOpen=0.3), PoseDerivatives.of_keys(rig.survey.face)
    own = SimulatedFace(rig, morphs, Settings()).at(pose)
    borrowing = finish(two_levels.fitting_model(rig, morphs, Settings())).at(pose)
    np.testing.assert_allclose(borrowing.positions, own.positions, atol=1e-3)
    exact = own.jacobian(derivatives)
    assert 0 < np.linalg.norm(borrowing.jacobian(derivatives) - exact) < 0.1 * np.linalg.norm(exact)
    assert borrowing.derivatives_converged
    monkeypatch.setattr(linear_system, "_MOST_STEPS", 0)
    borrowing.jacobian(derivatives)
    assert not borrowing.derivatives_converged
