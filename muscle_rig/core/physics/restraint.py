"""Backing off: how much of the correction a pose keeps, where trying the keys showed that it would do harm."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..face.pose import Pose
from ..geometry.ramps import smoothstep
from .settings import Settings

_NEIGHBOURHOOD = 30.0  # mm beyond the place of the harm
# A key's share of the squared motion there, between which backing off sets in. Its sculptor saw it alone, not mixed.
_ALONE = 0.75, 0.97
_STILL = 0.1  # mm^2, summed over the vertices: a key that moves them less is not yet on
_STEP = 1e-5


class Restraint:
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings) -> None:
        face, trial = rig.survey.face, morphs.trial if settings.back_off else None
        count = len(face.key_names)
        self.is_felt = np.ones(count, bool) if trial is None else ~trial.unfleshly  # by the flesh
        shares = csr_array((count, len(face.neutral))) if trial is None else trial.shares
        # The trial is of living tissue. The rubber changes keys by design.
        self._keys = np.flatnonzero((np.diff(shares.indptr) > 0) & (settings.living | ~self.is_felt))
        self._shares = csr_array(shares[self._keys][:, rig.moved].T)
        self._motions = np.zeros((len(self._keys), count))
        squares = face.keys.power(2) if len(self._keys) else face.keys
        for motions, key in zip(self._motions, self._keys):
            harmed = face.neutral[shares[[key]].indices]
            beyond = np.abs(face.neutral - harmed.mean(0)) - 1.5 * harmed.std(0)
            motions[:] = squares @ np.repeat((beyond < _NEIGHBOURHOOD).all(1), 3)

    def felt(self, pose: Pose) -> Pose:
        """Without the keys that no flesh could make."""
        return pose if self.is_felt.all() else replace(pose, weights=pose.weights * self.is_felt)

    def applied(self, pose: Pose, correction: Floats) -> Floats:
        gates = self._gates(pose.weights)
        return correction * self._kept(gates)[:, None].astype(correction.dtype) if gates.any() else correction

    def kept(self, weights: Floats) -> Floats:
        """For each of `rig.moved`, from 0 to 1."""
        return self._kept(self._gates(weights))

    def derivatives(self, weights: Floats, changes: Floats) -> Floats:
        """Of `kept` along changes of the weights, (D, K). Returns (D, R)."""
        return np.array(
            [(self.kept(weights + _STEP * own) - self.kept(weights - _STEP * own)) / (2 * _STEP) for own in changes]
        )

    def _kept(self, gates: Floats) -> Floats:
        return (1 - self._shares @ gates).clip(0)

    def _gates(self, weights: Floats) -> Floats:
        motions = self._motions * (weights * self.is_felt) ** 2
        own = motions[np.arange(len(self._keys)), self._keys]
        alone = smoothstep(own / (motions.sum(axis=1) + _STILL), *_ALONE)
        return np.where(self.is_felt[self._keys], alone, np.abs(weights[self._keys]).clip(max=1))
