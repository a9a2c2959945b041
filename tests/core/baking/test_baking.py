import numpy as np
import pytest

from muscle_rig.core.baking.compression import compress
from muscle_rig.core.baking.correctives import Samples, fit_correctives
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
