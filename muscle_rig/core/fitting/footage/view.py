"""How a camera sees the head."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Floats
from ...geometry.alignment import similarity, transformed

PIVOT = np.array([0.0, -10.0, -35.0])  # the middle of the face: about it, turns and shifts are told apart best
# One unit of a step: turns about the head's X, Y and Z, in radians, then shifts along them.
HEAD_SPANS = np.array([0.2, 0.2, 0.2, 20.0, 20.0, 20.0])
FRONTAL = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # the rotation of a head that faces the camera


@dataclass(frozen=True)
class View:
    """The camera's frame has X to the right, Y down and Z ahead."""

    intrinsics: Floats  # (3, 3)
    head: Floats  # (4, 4), rigid: from the canonical frame to the camera's
    to_world: Floats  # (3, 3): the camera's rotation. The light stands still in the world

    @property
    def projection(self) -> Floats:
        return self.intrinsics @ self.head[:3]

    @property
    def eye(self) -> Floats:
        """The camera's place in the canonical frame."""
        return -self.head[:3, 3] @ self.head[:3, :3]

    @property
    def turn(self) -> Floats:
        """How far the camera is to the face's left, and above it, in radians; (2,)."""
        x, y, z = self.eye - PIVOT
        return np.array([np.arctan2(x, -y), np.arctan2(z, np.hypot(x, y))])

    @property
    def pixel_size(self) -> float:
        """In mm, at the face."""
        return float(transformed(self.head, PIVOT)[2] / np.sqrt(self.intrinsics[0, 0] * self.intrinsics[1, 1]))

    def project(self, positions: Floats) -> tuple[Floats, Floats]:
        """Pixels (P, 2) and depths (P,)."""
        homogeneous = transformed(self.projection, positions)
        return homogeneous[:, :2] / homogeneous[:, 2:], homogeneous[:, 2]

    def pixel_derivatives(self, positions: Floats) -> Floats:
        """The derivatives of the pixels by the positions, (P, 2, 3)."""
        pixels, depths = self.project(positions)
        linear = self.projection[:, :3]
        return (linear[:2] - pixels[:, :, None] * linear[2]) / depths[:, None, None]

    def moved(self, step: Floats) -> "View":
        """step: (6,), in `HEAD_SPANS`."""
        turn, shift = np.split(step * HEAD_SPANS, 2)
        return replace(self, head=self.head @ similarity(Rotation.from_rotvec(turn).as_matrix(), PIVOT, PIVOT + shift))

    def step_to(self, head: Floats) -> Floats:
        """The inverse of `moved`."""
        change = np.linalg.solve(self.head, head)
        return np.r_[Rotation.from_matrix(change[:3, :3]).as_rotvec(), transformed(change, PIVOT) - PIVOT] / HEAD_SPANS


def head_derivatives(positions: Floats) -> Floats:
    """How a step of the head moves these points, seen from where it was, (P, 3, 6)."""
    derivatives = np.zeros((len(positions), 3, 6), np.float32)
    derivatives[:, :, :3] = np.cross(np.eye(3), (positions - PIVOT)[:, None]).swapaxes(1, 2)
    derivatives[:, :, 3:] = np.eye(3)
    return derivatives * HEAD_SPANS.astype(np.float32)
