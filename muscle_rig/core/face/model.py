"""The face model x = T(j)(n + B b)."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Ints, Sparse
from .pose import Pose


@dataclass(frozen=True)
class Face:
    """All the meshes of one face, end to end."""

    neutral: Floats  # (V, 3)
    triangles: Ints  # (T, 3)
    keys: Sparse  # (K, 3 V), float32: each key's displacement at weight 1
    key_names: tuple[str, ...]
    skin_weights: Sparse  # (V, B); what a row lacks of 1 stays with the head
    bone_names: tuple[str, ...]

    def key(self, index: int) -> Floats:
        """One key's displacement, (V, 3)."""
        return self.keys[[index]].toarray().reshape(-1, 3).astype(np.float64)

    def keys_of(self, vertices: Ints) -> Sparse:
        """The keys on these vertices alone, (K, 3 P)."""
        return self.keys[:, (3 * vertices[:, None] + np.arange(3)).ravel()]

    def positions(self, weights: Floats, bones: Floats) -> Floats:
        """The plain keys' vertices, (V, 3). weights: (K,). bones: (B, 3, 4)."""
        return skinned(self.neutral + (weights @ self.keys).reshape(-1, 3), self.skin_weights, bones)

    def posed(self, pose: Pose) -> Floats:
        """Likewise, as Blender shows them."""
        return _bent(self.positions(pose.weights, pose.bones), pose, np.arange(len(self.neutral)))


class Part:
    """The face model, for some of its vertices only."""

    def __init__(self, face: Face, vertices: Ints) -> None:
        self.neutral, self._skin_weights = face.neutral[vertices], face.skin_weights[vertices]
        self._vertices, self._keys = vertices, csr_array(face.keys_of(vertices).T, dtype=float)

    def narrowed(self, kept: Ints) -> "Part":
        own = copy(self)
        own.neutral, own._skin_weights = self.neutral[kept], self._skin_weights[kept]
        own._keys = self._keys[(3 * kept[:, None] + np.arange(3)).ravel()]
        own._vertices = self._vertices[kept]
        return own

    def keyed(self, weights: Floats) -> Floats:
        return self.neutral + (self._keys @ weights).reshape(-1, 3)

    def positions(self, pose: Pose) -> Floats:
        return _bent(skinned(self.keyed(pose.weights), self._skin_weights, pose.bones), pose, self._vertices)


def _bent(points: Floats, pose: Pose, vertices: Ints) -> Floats:
    return points if pose.bends is None else points + pose.bends.spread(pose.bends.offsets, vertices)


def skinned(points: Floats, skin_weights: Floats | Sparse, bones: Floats) -> Floats:
    """Linear blend skinning. points: (P, 3). skin_weights: (P, B). bones: (B, 3, 4), in the head's frame."""
    if not (changes := bones - np.eye(3, 4)).any():
        return points
    blended = (skin_weights @ changes.reshape(-1, 12)).reshape(-1, 3, 4)
    return points + np.einsum("pij,pj->pi", blended[:, :, :3], points) + blended[:, :, 3]


def skinned_derivative(
    points: Floats, point_derivatives: Floats, skin_weights: Floats | Sparse, bones: Floats, bone_derivatives: Floats
) -> Floats:
    """The derivative of `skinned`, which is linear in the points and in the bones."""
    along_points = skinned(point_derivatives, skin_weights, bones * (1, 1, 1, 0))
    return along_points + skinned(points, skin_weights, np.eye(3, 4) + bone_derivatives) - points
