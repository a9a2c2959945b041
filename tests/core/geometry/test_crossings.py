import numpy as np

from muscle_rig.core.geometry.crossings import Crossings
from muscle_rig.core.geometry.surface import Surface


def test_an_edge_counts_the_sheets_that_it_passes_through_but_not_its_own_neighbours():
    sheet, needle = np.array([(-5.0, -5, 0), (5, -5, 0), (0, 5, 0)]), np.array([(0.0, 0, -1), (0, 0, 9), (20, 0, 9)])
    points = np.vstack([sheet, sheet + np.array([0, 0, 2]), needle])
    crossings = Crossings(Surface(points, np.arange(9).reshape(3, 3)))
    for lift, through in (0, 2), (2, 1), (4, 0):
        counts, _ = crossings.crossed(points + np.outer(np.arange(9) > 5, (0, 0, lift)), crossings.edges)
        assert counts[(crossings.edges == (6, 7)).all(1)] == through
    assert not counts.any()
