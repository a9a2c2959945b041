"""The mouth and the two eyes, each of which may be hidden while the others are seen."""

import numpy as np

from ..arrays import Bools, Floats
from ..footage.landmarks import LOOPS, MESH_COUNT, POINT_COUNT

MOUTH, BOTH_EYES = 0, slice(1, 3)  # the eyes are in the order of `heads.EYES`
_MIDDLES = np.array([(0.0, -68), (32, 6), (-32, 6)])  # canonical x and z
_REACHES = np.array([(36.0, 28), (26, 22), (26, 22)])
_LEAST_LIKENESS = 0.35  # a correlation
_LID = 4.5  # mm around its rim
_LEAST_INSIDE = 0.85


def memberships(average_face: Floats) -> Floats:
    """For each point, a 1 for the region that it is nearest to, (478, 3)."""
    nearest = _distances(average_face).argmin(1)
    return np.eye(3)[np.r_[nearest, np.repeat([2, 1], (POINT_COUNT - MESH_COUNT) // 2)]]


def covered(seen: np.ndarray, usual: Floats, average_face: Floats) -> Bools:
    """The regions, (F, 3), that have left the picture, or do not look as they usually do: a hand or a cup is there.

    seen: `OBSERVATION`s. usual: the points' colours, (478, 3). So glasses and a beard are part of the face.
    """
    within = _distances(average_face) < 1
    within[LOOPS["lips_inner"]] = False  # they show teeth, tongue or lip
    within[on_lids(average_face)] = False
    hidden = []
    for points in map(np.flatnonzero, within.T):
        now, then = (own - own.mean(-2, keepdims=True) for own in (seen["colours"][:, points], usual[points]))
        likeness = (now * then).sum((1, 2)) / (np.linalg.norm(now, axis=(1, 2)) * np.linalg.norm(then) + 1)
        hidden.append((likeness < _LEAST_LIKENESS) | (seen["is_inside"][:, points].mean(1) < _LEAST_INSIDE))
    return np.transpose(hidden)


def on_lids(average_face: Floats) -> Bools:
    """The points that a blink draws along or covers, (468,)."""
    rims = average_face[np.r_[LOOPS["eye.L"], LOOPS["eye.R"]]]
    return np.linalg.norm(average_face[:, None] - rims - (0, 0, 1), axis=2).min(1) < _LID


def _distances(average_face: Floats) -> Floats:
    return np.linalg.norm((average_face[:, None, ::2] - _MIDDLES) / _REACHES, axis=2)
