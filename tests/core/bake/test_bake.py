import numpy as np
import pytest

from muscle_rig.core.bake.compression import compress
from muscle_rig.core.bake.correctives import Samples, fit_correctives
from muscle_rig.core.progress import finish


@pytest.mark.parametrize("tolerance", [0.05, 0.5])
def test_compression_meets_its_tolerance_with_one_key_more_than_the_rank(tolerance):
    random = np.random.default_rng(0)
    shot = random.normal(size=(200, 6)) @ random.normal(size=(6, 300)) + random.normal(0, 0.002, (200, 300))
    result = finish(compress(shot.astype(np.float32), tolerance))
    assert len(result.shapes) == 7 and 0 <= result.weights.min() < result.weights.max() <= 1
    assert np.linalg.norm((result.weights @ result.shapes - shot).reshape(200, -1, 3), axis=2).max() <= tolerance


def test_correctives_learn_products_and_hinges_and_leave_the_neutral_exact():
    random = np.random.default_rng(0)
    shapes, inputs = random.normal(size=(3, 90)), random.uniform(size=(500, 5))
    a, b, c, d, _ = inputs.T
    samples = Samples(inputs, (np.c_[a * b, c**2, (c + d - 1).clip(0)] @ shapes).astype(np.float32), np.ones(500))
    correctives, unseen = finish(fit_correctives(samples[:400], np.zeros(5), 20)), samples[400:]
    assert np.linalg.norm(correctives(unseen.inputs) - unseen.corrections) < 0.08 * np.linalg.norm(unseen.corrections)
    assert not correctives(np.zeros((1, 5))).any()


def test_correctives_pass_over_untrusted_poses_and_take_any_rest():
    random, rest = np.random.default_rng(0), np.array([1.0, -2.0])
    amounts, trust = random.uniform(size=(300, 2)), (np.arange(300) % 3 > 0) * 1.0
    corrections = np.outer(amounts.prod(axis=1), random.normal(size=30)).astype(np.float32)
    spoilt = np.where(trust[:, None], corrections, -corrections)
    correctives = finish(fit_correctives(Samples(rest + amounts, spoilt, trust), rest, 8))
    assert np.linalg.norm(correctives(rest + amounts) - corrections) < 0.08 * np.linalg.norm(corrections)
    assert np.abs(correctives(rest[None])).max() < 1e-5


def test_a_rule_of_many_inputs_still_fits_in_a_driver():
    random = np.random.default_rng(0)
    amounts = random.uniform(size=(300, 40))
    corrections = np.outer((amounts.sum(axis=1) - 18).clip(0), random.normal(size=30)).astype(np.float32)
    # Inputs in large units need long numbers.
    rules = finish(fit_correctives(Samples(1e4 * amounts, corrections, np.ones(300)), np.zeros(40), 2)).rules
    assert 200 < max(len(rule.expression()) for rule in rules) <= 255
