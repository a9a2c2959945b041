import numpy as np
import pytest
from scipy.spatial.distance import cdist

from muscle_rig.core.geometry.point_tree import PointTree


@pytest.mark.parametrize("count", [1, 31, 64, 3000])
def test_it_finds_what_trying_every_point_finds(count):
    random = np.random.default_rng(count)
    points, queries = random.normal(size=(count, 3)) * (5, 1, 0.1), 3 * random.normal(size=(700, 3))
    every, tree = cdist(queries, points), PointTree(points)
    distances, nearest = tree.query(queries)
    np.testing.assert_array_equal(nearest, every.argmin(axis=1))
    np.testing.assert_allclose(distances, every.min(axis=1))
    reach = distances.mean()
    np.testing.assert_array_equal(tree.query(queries, reach)[0], np.where(distances < reach, distances, np.inf))
    assert len(tree.query(queries[:0])[0]) == 0
