"""What a fit asks of a face model, and the plain keys as one. Lengths are mm in the canonical frame."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Floats
from ..face.model import Face, skinned_slope
from ..pose import Pose


class Slopes(NamedTuple):
    """How a pose changes with each of D parameters, such as the animator's controls."""

    weights: Floats  # (D, K)
    bones: Floats  # (D, B, 3, 4)

    @staticmethod
    def of_keys(face: Face) -> "Slopes":
        count = len(face.key_names)
        return Slopes(np.eye(count), np.zeros((count, len(face.bone_names), 3, 4)))

    @staticmethod
    def of_bone(pose: Pose, bone: int, pivot: Floats) -> "Slopes":
        """A bone's six coordinates, such as the jaw's: turns about X, Y and Z through the pivot, then shifts."""
        bones = np.zeros((6, *pose.bones.shape))
        bones[:3, bone] = np.cross(np.eye(3)[:, None], (pose.bones[bone] - np.c_[np.zeros((3, 3)), pivot]).T).swapaxes(
            1, 2
        )
        bones[3:, bone, :, 3] = np.eye(3)
        return Slopes(np.zeros((6, len(pose.weights))), bones)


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
