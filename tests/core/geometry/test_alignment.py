import numpy as np
from scipy.spatial.transform import Rotation

from muscle_rig.core.geometry.alignment import best_rotations, procrustes, transformed

POINTS = np.random.default_rng(0).normal(size=(20, 3))


def test_procrustes_recovers_a_similarity():
    linear = 40 * Rotation.from_rotvec([1, -2, 0.5]).as_matrix()
    found = procrustes(POINTS, POINTS @ linear.T + (5, 6, 7))
    assert np.allclose(found[:3], np.c_[linear, (5, 6, 7)])
    assert np.allclose(transformed(found, POINTS), POINTS @ linear.T + (5, 6, 7))


def test_procrustes_never_mirrors():
    assert np.linalg.det(procrustes(POINTS, POINTS * (-1, 1, 1))) > 0


def test_best_rotations_agree_with_scipy():
    targets = np.random.default_rng(1).normal(size=(6, 20, 3))
    expected = [Rotation.align_vectors(target, POINTS)[0].as_matrix() for target in targets]
    assert np.allclose(best_rotations(targets.transpose(0, 2, 1) @ POINTS), expected)
