import numpy as np
import pytest
from scipy import ndimage
from scipy.optimize import lsq_linear
from scipy.spatial.transform import Rotation

from muscle_rig.core.fitting.footage.view import FRONTAL
from muscle_rig.core.video.character import Character
from muscle_rig.core.video.flow import flow
from muscle_rig.core.video.heads import aligned
from muscle_rig.core.video.retiming import Track, retimed
from muscle_rig.core.video.solving import least_within_unit
from muscle_rig.core.video.steadying import calmed, fused


def test_flow_finds_a_shift_finer_than_a_pixel_and_knows_when_it_cannot():
    random, shift = np.random.default_rng(0), np.array([1.3, -0.6])
    before = 0.5 + ndimage.gaussian_filter(random.normal(size=(64, 96)), 2)
    before[:, 64:] = 0.5
    after = ndimage.shift(before, shift[::-1], mode="nearest") + 0.05
    starts = np.array([(20.2, 30.7), (40, 20), (82, 30), (1, 1)])
    ends, variances = flow(before, after, starts, starts + 0.5)
    np.testing.assert_allclose(ends[:2] - starts[:2], [shift] * 2, atol=0.08)
    assert variances[:2].max() < 0.05 and variances[2].min() > 1 and np.isinf(variances[3]).all()


def test_fused_is_the_least_squares_solution():
    random = np.random.default_rng(1)
    values, steps, stiffnesses = random.normal(size=(9, 2, 3)), random.normal(size=(8, 2, 3)), random.random((8, 2, 3))
    got = fused(values, steps, stiffnesses)
    for index in np.ndindex(2, 3):
        roots = np.sqrt(stiffnesses[:, *index])
        rows = np.r_[np.eye(9), roots[:, None] * np.diff(np.eye(9), axis=0)]
        wanted = np.linalg.lstsq(rows, np.r_[values[:, *index], roots * steps[:, *index]], rcond=None)[0]
        np.testing.assert_allclose(got[:, *index], wanted, atol=1e-10)


@pytest.mark.parametrize("rate", [25, 60])
def test_calming_stills_noise_and_keeps_a_blink_of_two_frames(rate):
    truth = np.ones(200)
    truth[100:102] = 0
    calm = calmed(truth + np.random.default_rng(2).normal(0, 0.01, 200), 0.1, rate)
    assert calm[100:102].max() < 0.05 and calm[:80].std() < 0.004


@pytest.mark.parametrize("seed", range(20))
def test_the_bounded_minimum_agrees_with_scipys(seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(15, 10)) + random.normal(size=(15, 1))
    target = rows @ random.uniform(-1, 2, 10)
    wanted = lsq_linear(rows, target, (0, 1), "bvls").x
    np.testing.assert_allclose(
        least_within_unit(rows.T @ rows, rows.T @ target, random.uniform(-1, 2, 10)), wanted, atol=1e-6
    )


def test_aligning_undoes_any_turn_scale_and_place():
    shape, turns = np.random.default_rng(3).normal(0, 40, (478, 3)), Rotation.random(3, 4).as_matrix()
    heads = aligned(2.5 * shape @ turns.transpose(0, 2, 1) @ FRONTAL.T + (300, 200, 0), shape)
    np.testing.assert_allclose(heads.turns, turns, atol=1e-9)
    np.testing.assert_allclose(heads.points, [shape] * 3, atol=1e-7)


def played(times, jaw, is_seen, fps):
    """A character with a jaw and a blink."""
    character = Character(("jaw", "blink"), np.eye(2), *[None] * 4)
    rows = len(times)
    seen = np.ones((rows, 3), bool)
    seen[:, 0] = is_seen
    track = Track(
        times, np.c_[jaw, 0 * jaw], np.zeros((rows, 3)), np.zeros((rows, 2)), np.c_[20 * jaw, 1 + 0 * jaw], seen
    )
    return retimed(track, times, character, np.array([False, True]), fps, 0, ())


@pytest.mark.parametrize("closure", range(20, 30))
def test_a_closure_of_one_frame_survives_a_lower_rate(closure):
    jaw = np.full(61, 0.4)
    jaw[closure] = 0
    weights = played(np.arange(61) / 60, jaw, True, 24).weights[:, 0]
    assert len(weights) == 25 and weights.min() == 0 and abs(weights.argmin() - closure * 24 / 60) <= 0.5


def test_a_short_gap_is_bridged_and_a_long_one_relaxes():
    is_seen = np.ones(100, bool)
    is_seen[10:14] = is_seen[40:90] = False
    acted = played(np.arange(100) / 25, np.where(is_seen, 0.4, 1), is_seen, 25)
    np.testing.assert_array_equal(acted.is_guessed, ~is_seen)
    np.testing.assert_allclose(acted.weights[[12, 41, 65, 89], 0], [0.4, 0.4, 0, 0.4], atol=1e-6)
