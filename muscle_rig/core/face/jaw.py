"""The jaw as one rigid body, whether keys or bones move it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import polar
from scipy.spatial.transform import Rotation

from ..arrays import Floats

_STEP = 1e-5


@dataclass(frozen=True)
class Jaw:
    skin_weights: Floats  # (V,): how far each vertex follows the jaw, 0 to 1
    centre: Floats  # (3,): of the lower teeth, else of the chin. Keys move it in a straight line
    key_motions: Floats  # (K, 6): each key's rotation vector about the centre, then the centre's displacement
    bone_weights: Floats  # (B,): the skin weights of the lower teeth, else of the chin

    def keyed(self, weights: Floats) -> Floats:
        """The rigid motion j(b) that the keys give the jaw, (3, 4)."""
        motion = weights @ self.key_motions
        rotation = Rotation.from_rotvec(motion[:3]).as_matrix()
        return np.c_[rotation, self.centre + motion[3:] - rotation @ self.centre]

    def motion(self, weights: Floats, bones: Floats) -> Floats:
        """The rigid motion by keys and then bones, (3, 4). bones: (B, 3, 4)."""
        if not len(bones):
            return self.keyed(weights)
        blended = np.eye(3, 4) + np.tensordot(self.bone_weights, bones - np.eye(3, 4), 1)
        rotation = polar(blended[:, :3])[0]
        boned = np.c_[rotation, blended @ np.r_[self.centre, 1] - rotation @ self.centre]
        return boned @ np.vstack([self.keyed(weights), [0, 0, 0, 1]])

    def motion_derivative(
        self, weights: Floats, bones: Floats, weight_derivatives: Floats, bone_derivatives: Floats
    ) -> Floats:
        """The derivative of `motion`. For twelve smooth numbers, a central difference is good to nine digits."""
        after, before = (
            self.motion(weights + h * weight_derivatives, bones + h * bone_derivatives) for h in (_STEP, -_STEP)
        )
        return (after - before) / (2 * _STEP)
