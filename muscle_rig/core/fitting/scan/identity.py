"""How another person's features differ from the rig's: a smooth warp, solved with the pose so that no key mimics it."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...arrays import Floats
from ...geometry.clouds import spread_out
from .matching import Matches
from .patch import Patch

# Two Gaussian processes, for the build of the head and for its features: their reach in mm, and their amplitude in mm.
_LAYERS = ((45.0, 1.0), (16.0, 0.6))
_ASYMMETRY = 0.3  # of the amplitude: faces are nearly symmetric, so a lopsided one is more likely an expression
_CENTRES = 70  # on each half
_MODES = 130


def identity_modes(patch: Patch) -> Floats:
    """The likeliest warps, each at one standard deviation, in mm; (3 P, _MODES)."""
    points = patch.face.neutral
    folded = np.c_[np.abs(points[:, 0]), points[:, 1:]]
    centres = folded[spread_out(folded, _CENTRES)]
    centres = np.vstack([centres, centres * (-1, 1, 1)])
    modes, variances = [], []
    for axis, mirror in enumerate((-1, 1, 1)):
        values, vectors = np.linalg.eigh(_covariance(centres, centres, mirror))
        values = values.clip(1e-9)
        modes.append(np.zeros((len(points), 3, len(values))))
        modes[-1][:, axis] = _covariance(points, centres, mirror) @ (vectors / np.sqrt(values))
        variances.append(values)
    likeliest = np.argsort(-np.concatenate(variances))[:_MODES]
    return np.concatenate(modes, axis=2)[:, :, likeliest].reshape(-1, _MODES)


def unlikeness(matches: Matches, positions: Floats, placement: Floats) -> float:
    """The typical distance to the scan, in mm, once its noise is averaged out."""
    points, residuals = matches.blend @ positions, matches.residuals(positions, placement)
    if len(points) < 16:
        return 0.0
    return float(np.median(np.abs(residuals[KDTree(points).query(points[::5], 16)[1]].mean(axis=1))))


def _covariance(points: Floats, centres: Floats, mirror: int) -> Floats:
    own, opposite = (
        sum(amplitude**2 * np.exp(-cdist(points, to, "sqeuclidean") / (2 * reach**2)) for reach, amplitude in _LAYERS)
        for to in (centres, centres * (-1, 1, 1))
    )
    return np.add((1 + _ASYMMETRY**2) * own, (1 - _ASYMMETRY**2) * mirror * opposite) / 2
