from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

import heads
from muscle_rig.core.derivatives import two_levels
from muscle_rig.core.derivatives.models import PlainKeys, Slopes
from muscle_rig.core.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics import drive
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from muscle_rig.core.rig import TET_COUNTS
from rigs import pose_of, rig_of, rigged

PIVOT = np.array([0, 70.0, -15])
OPEN = {"mouthPucker": 0.5, "jawOpen": 0.3, "mouthSmileLeft": 0.4}
PRESSED = {"jawOpen": 0.2, "mouthClose": 0.4, "mouthRollLower": 0.6, "mouthSmileLeft": 0.2}


def errors(model, pose, slopes, step=2e-4):
    """Of each column of the Jacobian, relative to central differences of the converged face."""
    found = []
    for column, weights, bones in zip(model.at(pose).jacobian(slopes), *slopes):
        ahead, behind = (
            model.at(replace(pose, weights=pose.weights + h * weights, bones=pose.bones + h * bones)).positions
            for h in (step, -step)
        )
        found.append(np.linalg.norm(column - (ahead - behind) / (2 * step)) / np.linalg.norm(column))
    return np.array(found)


def by_keys(rig, names):
    chosen = [rig.survey.face.key_names.index(name) for name in names]
    return Slopes(*(slopes[chosen] for slopes in Slopes.of_keys(rig.survey.face)))


def exact(rig, morphs, contact):
    return SimulatedFace(rig, morphs, Settings(contact=contact, tolerance=1e-7, as_sculpted={"mouthPucker": 0.5}))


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
    assert errors(exact(rig, morphs, contact), pose_of(rig, **weights), by_keys(rig, weights)).max() < limit


@pytest.mark.parametrize(("angle", "contact", "limit"), [(0.1, False, 1e-4), (-0.025, True, 1e-2)])
def test_derivatives_by_the_jaws_six_coordinates_agree_too(boned, angle, contact, limit):
    pose = jaw_turned(pose_of(boned[0], mouthPucker=0.3, mouthSmileLeft=0.2), angle)
    slopes = Slopes.of_bone(pose, 0, PIVOT)
    slopes.bones[3:] *= 50  # a turn of 1 moves the chin by 100 mm
    assert errors(exact(*boned, contact), pose, slopes, 5e-5).max() < limit
    assert errors(PlainKeys(boned[0].survey.face), pose, slopes).max() < 1e-8


def test_leaving_activation_out_is_noticed(monkeypatch):
    rig, morphs = rigged()
    monkeypatch.setattr(drive, "activation_slopes", lambda muscles, *_: np.zeros(len(muscles.names)))
    assert errors(exact(rig, morphs, False), pose_of(rig, **OPEN), by_keys(rig, ["mouthPucker"])).max() > 1e-3


def test_the_adjoint_gives_the_jacobians_product():
    rig, morphs = rigged()
    posed, slopes = SimulatedFace(rig, morphs, Settings()).at(pose_of(rig, **PRESSED)), by_keys(rig, PRESSED)
    by_positions = np.random.default_rng(0).normal(size=posed.positions.shape)
    product = np.tensordot(posed.jacobian(slopes), by_positions, 2)
    assert np.linalg.norm(posed.gradient(by_positions, slopes) - product) < 2e-3 * np.linalg.norm(product)


def test_a_rig_too_fine_to_factorise_keeps_its_own_positions_and_borrows_a_fair_jacobian(monkeypatch):
    monkeypatch.setattr(two_levels, "MOST_FACTORISED", 0)
    monkeypatch.setitem(TET_COUNTS, "NORMAL", 9_000)
    rig, morphs = rigged()
    pose, slopes = pose_of(rig, mouthPucker=0.6, jawOpen=0.3), Slopes.of_keys(rig.survey.face)
    own = SimulatedFace(rig, morphs, Settings()).at(pose)
    borrowing = finish(two_levels.fitting_model(rig, morphs, Settings())).at(pose)
    np.testing.assert_allclose(borrowing.positions, own.positions, atol=1e-3)
    exact = own.jacobian(slopes)
    assert 0 < np.linalg.norm(borrowing.jacobian(slopes) - exact) < 0.1 * np.linalg.norm(exact)
