"""The loose parts that are balls, or caps of balls."""

import numpy as np

from ..arrays import Bools
from .skin import Skin


def eyeballs(skin: Skin) -> Bools:
    """Their vertices, (V,). The midline must be at x = 0; the scale does not matter."""
    found = np.zeros(len(skin.points), bool)
    order = np.argsort(skin.parts, kind="stable")
    for vertices in np.split(order, np.cumsum(np.bincount(skin.parts))[:-1]):
        if len(vertices) < 20 or skin.mask[vertices].any():
            continue
        points = skin.points[vertices] - (middle := skin.points[vertices].mean(0))
        fit = np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], np.square(points).sum(1), rcond=None)[0]
        radii = np.linalg.norm(points - fit[:3], axis=1)
        spreads = np.linalg.svd(points, compute_uv=False)
        is_round = radii.std() < 0.1 * radii.mean() and spreads[2] > 0.3 * spreads[0]
        # Lashes and tear lines lie on a sphere too, but only in a strip before it.
        wraps = np.ptp(points, axis=0).min() > 0.7 * radii.mean() and np.ptp(points[:, 2]) > 1.5 * radii.mean()
        found[vertices] = is_round and wraps and abs(middle[0] + fit[0]) > 0.9 * radii.mean()
    return found
