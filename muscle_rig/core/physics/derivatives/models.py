"""What a fit asks of a face model, and the plain keys as one. Lengths are mm in the canonical frame."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats
from ...face.model import Face, skinned_derivative
from ...face.pose import Pose


class PoseDerivatives(NamedTuple):
    """How a pose changes with each of D parameters, such as the animator's controls."""

    weights: Floats  # (D, K)
    bones: Floats  # (D, B, 3, 4)

    @staticmethod
    def of_keys(face: Face) -> "PoseDerivatives":
        count = len(face.key_names)
        return PoseDerivatives(np.eye(count), np.zeros((count, len(face.bone_names), 3, 4)))


class PosedFace(Protocol):
    @property
    def positions(self) -> Floats:
        """All vertices of the surveyed face, (V, 3)."""

    @property
    def keys(self) -> "PosedKeys":
        """The plain keys in the same pose. Their derivatives cost next to nothing, and are often near enough."""

    @property
    def derivatives_converged(self) -> bool:
        """Whether the last Jacobian or gradient was solved for to its tolerance. If not, it was only a guess."""

    def jacobian(self, derivatives: PoseDerivatives) -> Floats:
        """The derivatives of the positions by the parameters, (D, V, 3)."""

    def gradient(self, by_positions: Floats, derivatives: PoseDerivatives) -> Floats:
        """The derivatives of a number by the parameters, (D,), from those by the positions, (V, 3)."""


class FaceModel(Protocol):
    def at(self, pose: Pose) -> PosedFace: ...


@dataclass(frozen=True)
class PlainKeys:
    face: Face

    def at(self, pose: Pose) -> "PosedKeys":
        return PosedKeys(self.face, pose)


class PosedKeys:
    derivatives_converged = True

    def __init__(self, face: Face, pose: Pose) -> None:
        self._face, self._pose = face, pose
        self.positions = face.posed(pose)

    @property
    def keys(self) -> "PosedKeys":
        return self

    def jacobian(self, derivatives: PoseDerivatives) -> Floats:
        face, pose = self._face, self._pose
        keyed = (csr_array(derivatives.weights) @ face.keys).toarray().reshape(len(derivatives.weights), -1, 3)
        if not len(pose.bones):
            return keyed
        unskinned = face.neutral + (pose.weights @ face.keys).reshape(-1, 3)
        return np.stack(
            [
                skinned_derivative(unskinned, own, face.skin_weights, pose.bones, bones)
                for own, bones in zip(keyed, derivatives.bones)
            ]
        )

    def gradient(self, by_positions: Floats, derivatives: PoseDerivatives) -> Floats:
        if not len(self._pose.bones):
            return derivatives.weights @ (self._face.keys @ by_positions.ravel())
        return np.tensordot(self.jacobian(derivatives), by_positions, 2)
