"""Each key's Poisson morph, and the skin weights diffused into the flesh."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Sparse
from ..compiled.blends import mixed
from ..face.model import Face, skinned, skinned_derivative
from ..face.pose import Pose
from ..face.survey import Survey
from ..progress import Progress, Steps
from .flesh import Flesh

_KEYS_AT_ONCE = 16


@dataclass(frozen=True)
class Trial:
    """What came of simulating each key alone."""

    shares: Sparse  # (K, V): how much of the correction is taken back at each vertex, because it does harm there
    unfleshly: Bools  # (K,): no flesh could make the key, so the simulation ignores it


@dataclass(frozen=True)
class Morphs:
    displacements: Floats  # (K, N, 3), float32
    key_hashes: tuple[str, ...]
    skin_weights: Floats  # (N, B)
    # (N, 4). By linearity, taking the keyed jaw's skinning (T - I) w [n, 1] out of the keys, morphing the rest and
    # skinning the flesh adds (T - I) (W [X, 1] - morph(w [n, 1])) to the morph of the whole keys. This is the bracket.
    # It vanishes at the skin, which so stays on the keys in any mix, while deep flesh turns with the jaw.
    jaw_levers: Floats
    trial: Trial | None = None

    def positions(self, survey: Survey, flesh: Flesh, pose: Pose) -> Floats:
        """The morphed nodes, (N, 3)."""
        nodes = skinned(self._unskinned(survey, flesh, pose.weights), self.skin_weights, pose.bones)
        return nodes if pose.bends is None else nodes + flesh.bent(pose.bends)

    def derivative(self, survey: Survey, flesh: Flesh, pose: Pose, weights: Floats, bones: Floats) -> Floats:
        """The derivative of `positions` along a change of the weights, (K,), and the bones, (B, 3, 4)."""
        derivative = self._keyed(weights, survey.jaw.motion_derivative(pose.weights, bones[:0], weights, bones[:0]))
        if not len(bones):
            return derivative
        return skinned_derivative(
            self._unskinned(survey, flesh, pose.weights), derivative, self.skin_weights, pose.bones, bones
        )

    def _unskinned(self, survey: Survey, flesh: Flesh, weights: Floats) -> Floats:
        return flesh.nodes + self._keyed(weights, survey.jaw.keyed(weights) - np.eye(3, 4))

    def _keyed(self, weights: Floats, jaw_change: Floats) -> Floats:
        keyed = mixed(weights, self.displacements.reshape(len(weights), 3 * len(self.jaw_levers))).reshape(-1, 3)
        return keyed + self.jaw_levers @ jaw_change.T if jaw_change.any() else keyed


def morph_keys(survey: Survey, flesh: Flesh, earlier: Morphs | None = None) -> Steps[Morphs]:
    """earlier: morphs of the same flesh, which serve again for the keys that have not changed."""
    yield Progress(0, "Factorising")
    face, poisson = survey.face, flesh.poisson()
    hashes = tuple(_key_hash(face, key) for key in range(len(face.key_names)))
    known = dict(zip(earlier.key_hashes, earlier.displacements, strict=True)) if earlier else {}
    displacements = np.empty((len(hashes), *flesh.nodes.shape), np.float32)
    for key, key_hash in enumerate(hashes):
        displacements[key] = known.get(key_hash, 0)
    missing = [key for key, key_hash in enumerate(hashes) if key_hash not in known]
    for first in range(0, len(missing), _KEYS_AT_ONCE):
        yield Progress(0.2 + 0.8 * first / len(missing), "Morphing keys")
        keys = missing[first : first + _KEYS_AT_ONCE]
        morphed = poisson.morph(np.hstack([face.key(key) for key in keys]))
        displacements[keys] = morphed.reshape(len(flesh.nodes), -1, 3).swapaxes(0, 1)

    on_skin = survey.jaw.skin_weights[:, None] * np.c_[face.neutral, np.ones(len(face.neutral))]
    diffused = poisson.morph(np.c_[on_skin, face.skin_weights.toarray()])
    jaw_levers = diffused[:, 3:4] * np.c_[flesh.nodes, np.ones(len(flesh.nodes))] - diffused[:, :4]
    return Morphs(displacements, hashes, diffused[:, 4:].copy(), jaw_levers)


def _key_hash(face: Face, key: int) -> str:
    return hashlib.sha256(face.key(key).tobytes()).hexdigest()[:32]
