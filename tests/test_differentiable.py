import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import heads
from muscle_rig.core.physics.derivatives import linear_system
from muscle_rig.differentiable import DifferentiableFace, RigError
from rigs import rigged

TURN = 40 * Rotation.from_rotvec([0.3, -1, 2]).as_matrix()
CONTROLS = np.array([0.5, 0.4, *(TURN @ (0.1, 0, 0.02) / 40), 0.01, 0, -0.02])


def arrays():
    """The procedural head with two keys, turned and scaled."""
    face = heads.procedural_head()
    keys = [face.key(face.key_names.index(name)) for name in ("mouthPucker", "mouthSmileLeft")]
    return face.neutral @ TURN.T + 3, face.triangles, np.array(keys) @ TURN.T


@pytest.fixture(scope="module")
def face():
    survey = rigged()[0].survey
    jaw = {"jaw_weights": survey.jaw.skin_weights[survey.welded], "jaw_pivot": TURN @ (0, 0.07, -0.015) + 3}
    return DifferentiableFace(*arrays(), **jaw, quality="DRAFT", contact=False, tolerance=1e-7)


def test_the_neutral_comes_back_in_the_callers_frame(face):
    np.testing.assert_allclose(face.at(np.zeros(face.control_count)).positions, arrays()[0], atol=1e-8)


@pytest.mark.filterwarnings("error:The derivatives")
def test_the_jacobian_and_its_product_agree_with_central_differences(face):
    posed, random = face.at(CONTROLS), np.random.default_rng(0)
    way, by_positions = random.normal(size=8) / 4, random.normal(size=posed.positions.shape)
    change = (face.at(CONTROLS + 1e-4 * way).positions - face.at(CONTROLS - 1e-4 * way).positions) / 2e-4
    assert posed.converged
    assert posed.activations.max() > 0.1
    assert np.linalg.norm(np.tensordot(way, posed.jacobian(), 1) - change) < 1e-4 * np.linalg.norm(change)
    assert posed.vjp(by_positions) @ way == pytest.approx(np.vdot(by_positions, change), 1e-4)


def test_derivatives_that_did_not_converge_come_with_a_warning(face, monkeypatch):
    posed = face.at(CONTROLS)
    for derivatives in posed.jacobian, lambda: posed.vjp(posed.positions):
        with monkeypatch.context() as patch, pytest.warns(RuntimeWarning, match="did not converge") as caught:
            patch.setattr(linear_system, "_MOST_STEPS", 0)
            assert np.isfinite(derivatives()).all()
        assert caught[0].filename == __file__
        assert not posed.derivatives_converged
        derivatives()
        assert posed.derivatives_converged


def test_bad_arguments_are_named(face):
    neutral, triangles, keys = arrays()
    for name, call in {
        "controls": lambda: face.at([0.5]),
        "keys": lambda: DifferentiableFace(neutral, triangles, keys[0]),
        "triangles": lambda: DifferentiableFace(neutral, triangles + 1, keys),
        "neutral": lambda: DifferentiableFace(neutral * np.nan, triangles, keys),
        "quality": lambda: DifferentiableFace(neutral, triangles, keys, quality="BEST"),
    }.items():
        with pytest.raises(RigError, match=name):
            call()


def test_it_needs_no_blender():
    subprocess.run(
        [sys.executable, "-c", "import sys, muscle_rig.differentiable; assert 'bpy' not in sys.modules"], check=True
    )
