"""Which bones of a whole skeleton are the face's, before anything else is known of it."""

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Bools, Floats, Sparse

_TWINS = 0.1  # the most by which the logarithms of two mirrored bones' weight and radius differ
_LARGEST = 2.5  # times the radius of the face's usual bone; those of the head and neck are larger
_REACH = 1.5  # times the distance between two such bones of the face


def face_bones(points: Floats, skin_weights: Sparse) -> Bools:
    """The cluster of small bones that holds most mirrored pairs, (B,). A hand is a cluster too, but has no pairs."""
    masses = skin_weights.sum(axis=0)
    if np.count_nonzero(masses) < 2:
        return np.zeros(len(masses), bool)
    centres = skin_weights.T @ points / masses.clip(1e-30)[:, None]
    squares = skin_weights.T @ np.square(points - points.mean(0)).sum(1) / masses.clip(1e-30)
    radii = (
        np.sqrt((squares - np.square(centres - points.mean(0)).sum(1)).clip(0)) + 1e-6 * np.ptp(points, axis=0).max()
    )
    shapes = np.log(np.c_[masses.clip(1e-30), radii])
    unlike = cdist(shapes, shapes)
    np.fill_diagonal(unlike, np.inf)
    twins, is_paired = unlike.argmin(axis=1), (unlike.min(axis=1) < _TWINS) & (masses > 0)
    apart = np.linalg.norm(centres - centres[twins], axis=1)
    if not is_paired.any():
        return (masses > 0) & (radii < radii[masses > 0].max())
    # Of all pairs the face's lie closest together, and a figure has two hands' worth of others at most.
    pairs = (
        np.sort(apart[is_paired & (apart > radii / 2)]) if (apart > radii / 2)[is_paired].any() else apart[is_paired]
    )
    breadth = pairs[pairs <= 5 * pairs[len(pairs) // 8]].max()
    near = cdist(centres, centres) < _REACH * breadth
    middle = (near & near[:, twins] & is_paired).sum(axis=1).argmax()
    cluster = near[middle] & (masses > 0)
    return cluster & (radii < min(breadth, _LARGEST * np.median(radii[cluster])))
