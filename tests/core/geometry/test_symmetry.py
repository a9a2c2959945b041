import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import heads
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.geometry.symmetry import mirror_plane


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("swelling", [0, 0.01])
def test_the_midline_of_a_head_is_found_in_any_attitude_despite_a_lump(seed, swelling):
    head = heads.procedural_head()
    lump = np.exp(-np.square((head.neutral - (0.06, 0.02, -0.05)) / 0.02).sum(1, keepdims=True))
    turn, shift = Rotation.from_quat(np.random.default_rng(seed).normal(size=4)), np.array([3.0, -2, 1])
    points = turn.apply(head.neutral + swelling * lump * (1, 0, 0)) + shift
    plane = mirror_plane(points, Surface(points, head.triangles).vertex_normals(), np.ones(len(points)))
    distances = np.abs(points[head.neutral[:, 0] == 0] @ plane[:3] - plane[3])
    assert distances.max() < (1e-4 if swelling else 1e-7)
