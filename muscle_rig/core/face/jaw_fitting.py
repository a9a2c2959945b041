"""How keys and bones move the jaw, and how far the skin follows it."""

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from ..arrays import Bools, Floats, Ints
from ..geometry.alignment import best_rotations
from ..geometry.surface import Surface
from ..geometry.winding import edge_lengths
from .feature_points import FeaturePoints
from .jaw import Jaw
from .model import Face
from .skin import key_motions
from .survey import Role


def fit_jaw(face: Face, roles: Ints, lining: Bools, features: FeaturePoints, jaw_bones: Bools) -> Jaw:
    """face: canonical. jaw_bones: (B,), those that carry the lower lip."""
    centre, motions = fit_key_motions(face, roles, lining, features)
    teeth = np.flatnonzero(roles == Role.LOWER_TEETH)
    chin = _jaw_line(face, roles, lining, features, 0.25)
    bone_weights = face.skin_weights[teeth if len(teeth) else chin].mean(0) if face.bone_names else np.zeros(0)
    jaw = Jaw(np.zeros(len(roles)), centre, motions, np.asarray(bone_weights).ravel())
    return Jaw(_skin_weights(face, roles, jaw, features, jaw_bones), centre, motions, jaw.bone_weights)


def fit_key_motions(face: Face, roles: Ints, lining: Bools, features: FeaturePoints) -> tuple[Floats, Floats]:
    """The jaw's centre, (3,), and its motion by each key, (K, 6)."""
    teeth = np.flatnonzero(roles == Role.LOWER_TEETH)
    if len(teeth) < 4:
        teeth = _jaw_line(face, roles, lining, features, 0.6)
    centre = face.neutral[teeth].mean(0)
    moves = key_motions(face, teeth)
    rest, shifts = face.neutral[teeth] - centre, moves.mean(1)
    rotations = best_rotations(np.einsum("kpi,pj->kij", rest + moves - shifts[:, None], rest))
    return centre, np.c_[Rotation.from_matrix(rotations).as_rotvec(), shifts]


def _jaw_line(face: Face, roles: Ints, lining: Bools, features: FeaturePoints, extent: float) -> Ints:
    """The outer skin over the lower edge of the jaw, from the chin this share of the way to its angles."""
    outer = np.flatnonzero((roles == Role.SKIN) & ~lining)
    points = face.neutral[outer]
    distances = np.linalg.norm(points - features["chin"], axis=1)
    return outer[distances < max(60 * extent, np.sort(distances)[8])]


def _skin_weights(face: Face, roles: Ints, jaw: Jaw, features: FeaturePoints, jaw_bones: Bools) -> Floats:
    points = face.neutral
    sizes = np.linalg.norm(jaw.key_motions[:, 3:], axis=1)
    if jaw_bones.any() and sizes.max() < 10:
        weights = face.skin_weights @ jaw_bones.astype(float)
    else:
        along, squares = np.zeros((2, len(points)))
        for key in np.flatnonzero(sizes > 0.2 * sizes.max()):
            motion = jaw.keyed(np.eye(len(sizes))[key])
            rigid = points @ motion[:, :3].T + motion[:, 3] - points
            along += np.einsum("pi,pi->p", face.key(key), rigid) * sizes[key] ** 2
            squares += np.square(rigid).sum(1) * sizes[key] ** 2
        weights = _smoothed(face, roles, (along / (squares + 0.01 * sizes.max() ** 4 + 1e-30) * 1.01).clip(0, 1))
    weights[np.isin(roles, (Role.UPPER_TEETH, Role.RIGHT_EYE, Role.LEFT_EYE))] = 0
    weights[roles == Role.LOWER_TEETH] = 1
    return weights.clip(0, 1)


def _smoothed(face: Face, roles: Ints, values: Floats) -> Floats:
    """Blurred over about 2 mm of skin, never across the lips."""
    graph = edge_lengths(Surface(face.neutral, face.triangles[(roles == Role.SKIN)[face.triangles].all(1)]))
    graph.data = 1 / graph.data.clip(0.3) ** 2
    system = laplacian(graph).tolil()
    system.setdiag(system.diagonal() + 1)
    return spsolve(csc_array(system), values)
