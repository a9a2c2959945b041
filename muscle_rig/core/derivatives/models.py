"""What a fit asks of a face model, and the plain keys as one. Lengths are mm in the canonical frame."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Floats
from ..face.model import Face, skinned
from ..pose import Pose


class Slopes(NamedTuple):
    """How a pose changes with each of D parameters, such as the animator's controls."""

    weights: Floats  # (D, K)
    bones: Floats  # (D, B, 3, 4)

    @staticmethod
    def of_keys(face: Face) -> "Slopes":
        count = len(face.key_names)
        return Slopes(np.eye(count), np.zeros((count, len(face.bone_names), 3, 4)))


class PosedFace(Protocol):
    @property
    def positions(self) -> Floats:
        """All vertices of the surveyed face, (V, 3)."""

    def jacobian(self, slopes: Slopes) -> Floats:
        """The derivatives of the positions by the parameters, (D, V, 3)."""

    def gradient(self, by_positions: Floats, slopes: Slopes) -> Floats:
        """The derivatives of a number by the parameters, (D,), from those by the positions, (V, 3)."""


class FaceModel(Protocol):
    def at(self, pose: Pose) -> PosedFace: ...


@dataclass(frozen=True)
class PlainKeys:
    face: Face

    def at(self, pose: Pose) -> "PosedKeys":
        return PosedKeys(self.face, pose)


class PosedKeys:
    def __init__(self, face: Face, pose: Pose) -> None:
        self._face, self._pose = face, pose
        self.positions = face.positions(pose.weights, pose.bones)

    def jacobian(self, slopes: Slopes) -> Floats:
        face, pose = self._face, self._pose
        keyed = (slopes.weights @ face.keys).reshape(len(slopes.weights), -1, 3)
        if not len(pose.bones):
            return keyed
        unskinned = face.neutral + (pose.weights @ face.keys).reshape(-1, 3)
        return np.stack(
            [
                skinned_slope(unskinned, own, face.skin_weights, pose.bones, bones)
                for own, bones in zip(keyed, slopes.bones)
            ]
        )

    def gradient(self, by_positions: Floats, slopes: Slopes) -> Floats:
        return np.tensordot(self.jacobian(slopes), by_positions, 2)


def skinned_slope(
    points: Floats, point_slopes: Floats, skin_weights: Floats, bones: Floats, bone_slopes: Floats
) -> Floats:
    """The derivative of `skinned`, which is linear in the points and in the bones."""
    along_points = skinned(point_slopes, skin_weights, bones * (1, 1, 1, 0))
    return along_points + skinned(points, skin_weights, np.eye(3, 4) + bone_slopes) - points
