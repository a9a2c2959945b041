"""The ways in which Blender moves vertices beyond linear skinning. Each returns the points and their Jacobians."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

from ..arrays import Floats, Sparse
from ..geometry.alignment import best_rotations


def _cardinal(tension: float) -> Floats:
    return np.array([[0, 1, 0, 0], [0, 0, 0, 0], [0, -3, 3, 0], [0, 2, -2, 0]]) + tension * np.array(
        [[0, 0, 0, 0], [-1, 0, 1, 0], [2, 1, -2, -1], [-1, -1, 1, 1]]
    )


# The weights of four points in a row, by powers of the way from the second to the third.
SPLINES = {
    "KEY_LINEAR": np.array([[0, 1, 0, 0], [0, -1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]]),
    "KEY_CARDINAL": _cardinal(0.71),
    "KEY_CATMULL_ROM": _cardinal(0.5),
    "KEY_BSPLINE": np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6,
}


def linear_skinning(points: Floats, weights: Sparse, bones: Floats) -> tuple[Floats, Floats]:
    """points: (P, 3). weights: (P, B), whose rows add up to 1. bones: (B, 3, 4)."""
    blended = (weights @ bones.reshape(-1, 12)).reshape(-1, 3, 4)
    return np.einsum("pij,pj->pi", blended[:, :, :3], points) + blended[:, :, 3], blended[:, :, :3]


def dual_quaternion_skinning(points: Floats, weights: Sparse, bones: Floats) -> tuple[Floats, Floats]:
    """Preserve Volume, after Kavan et al. (2007). Each point is its own origin, so a bone may be scaled."""
    rotations = best_rotations(bones[:, :, :3])
    quaternions = Rotation.from_matrix(rotations).as_quat()
    quaternions *= np.where(quaternions @ quaternions[weights.sum(axis=0).argmax()] < 0, -1, 1)[:, None]
    rows, own = np.repeat(np.arange(len(points)), np.diff(weights.indptr)), weights.indices
    shifts = np.einsum("eij,ej->ei", bones[own, :, :3], points[rows]) + bones[own, :, 3] - points[rows]
    axes, reals = quaternions[own, :3], quaternions[own, 3:]
    summed = csr_array((weights.data, np.arange(len(own)), weights.indptr), (len(points), len(own)))
    dual_axes, dual_reals = (
        summed @ (reals * shifts + np.cross(shifts, axes)),
        summed @ -(shifts * axes).sum(1, keepdims=True),
    )
    blended = weights @ quaternions
    axis, real = blended[:, :3], blended[:, 3:]
    moves = (real * dual_axes - dual_reals * axis + np.cross(axis, dual_axes)) / np.square(blended).sum(
        1, keepdims=True
    )
    stretches = (weights @ (rotations.swapaxes(1, 2) @ bones[:, :, :3]).reshape(-1, 9)).reshape(-1, 3, 3)
    return points + moves, Rotation.from_quat(blended).as_matrix() @ stretches


def lattice_moves(places: Floats, moves: Floats, splines: Sequence[str]) -> tuple[Floats, Floats]:
    """places: (P, 3), in cells from the first point. moves: of the points, (W, V, U, 3). splines: along u, v, w.

    Returns the moves there, and their derivatives by the places.
    """
    (u, du), (v, dv), (w, dw) = map(_spline_weights, places.T, moves.shape[2::-1], splines)
    flat = moves.transpose(2, 0, 1, 3).reshape(moves.shape[2], -1)
    along_u, along_du = ((own @ flat).reshape(len(places), *moves.shape[:2], 3) for own in (u, du))
    along_v, along_dv, along_vdu = (
        np.einsum("pwvi,pv->pwi", a, b) for a, b in ((along_u, v), (along_u, dv), (along_du, v))
    )
    value, *slopes = (
        np.einsum("pwi,pw->pi", a, b) for a, b in ((along_v, w), (along_vdu, w), (along_dv, w), (along_v, dw))
    )
    return value, np.stack(slopes, axis=2)


def _spline_weights(places: Floats, count: int, spline: str) -> Floats:
    """Of each of so many points in a row, and their derivatives; (2, P, count). The end points go on for ever."""
    firsts, shares = np.divmod(places, 1)
    powers = shares[:, None] ** np.arange(4)
    four = np.array([powers @ SPLINES[spline], powers[:, :3] * (1, 2, 3) @ SPLINES[spline][1:]])
    weights, rows = np.zeros((2, len(places), count)), np.arange(len(places))
    for step in range(4):
        weights[:, rows, (firsts + step - 1).clip(0, count - 1).astype(int)] += four[:, :, step]
    return weights
