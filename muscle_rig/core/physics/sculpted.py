"""Leave as sculpted: what a pose may do uncorrected, because the neutral or one of its keys does it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..anatomy.rig import Rig
from ..arrays import Floats
from ..face.pose import Pose
from .settings import Settings


class Sculpted:
    """q_rest + sum_k h_k b_k (q_k - q_rest), for any measure q of a pose, such as volumes or overlaps."""

    def __init__(self, rig: Rig, settings: Settings, measure: Callable[[Pose], Floats]) -> None:
        shares = sculpted_shares(rig, settings)
        self._keys = np.flatnonzero(shares)
        self._measure, self._neutral = measure, lone_key(rig, None)
        self._at_rest = measure(self._neutral)
        changes = [shares[key] * (measure(lone_key(rig, key)) - self._at_rest) for key in self._keys]
        self._changes = np.array(changes, self._at_rest.dtype).reshape(len(changes), *self._at_rest.shape)

    def __call__(self, pose: Pose) -> Floats:
        """Under a lattice, the rest is the neutral as that shapes it."""
        at_rest = self._measure(replace(self._neutral, bends=pose.shaping)) if pose.shaping else self._at_rest
        return at_rest + self.derivative(pose.weights)

    def derivative(self, weights: Floats) -> Floats:
        return np.tensordot(weights[self._keys], self._changes, 1)


def sculpted_shares(rig: Rig, settings: Settings) -> Floats:
    """h, (K,)."""
    names = rig.survey.face.key_names
    return np.array([settings.leave_all_as_sculpted or settings.as_sculpted.get(name, 0) for name in names], float)


def lone_key(rig: Rig, key: int | None) -> Pose:
    """One key at 1, or the neutral."""
    face = rig.survey.face
    weights = (np.arange(len(face.key_names)) == key).astype(float)
    return Pose(weights, np.tile(np.eye(3, 4), (len(face.bone_names), 1, 1)), np.zeros(len(rig.muscles.names)))
