"""How keys and bones move the jaw, and how far the skin follows it."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Bools, Floats, Ints
from ..face.feature_points import NAMES, FeaturePoints
from ..face.jaw import Jaw
from ..face.model import Face
from ..face.survey import Role, Survey
from ..geometry.alignment import best_rotations
from ..geometry.ramps import smoothstep
from ..geometry.smoothing import smoothed
from ..geometry.surface import Surface
from .mouth import HINGE, guessed_jaw_weights
from .skin import key_motions

STILL = 2.0  # mm: a jaw that no key moves further than this is not keyed


def fit_jaw(face: Face, roles: Ints, lining: Bools, features: FeaturePoints, jaw_bones: Bools) -> Jaw:
    """face: canonical. jaw_bones: (B,), those that carry the lower lip."""
    teeth = np.flatnonzero(roles == Role.LOWER_TEETH)
    chin = _about_chin(face, roles, lining, features, 12)
    centre = face.neutral[teeth].mean(0) if len(teeth) else features["chin"]
    # Teeth that are not bound to the jaw's bone say nothing about it.
    bound = teeth if face.skin_weights[teeth][:, np.flatnonzero(jaw_bones)].sum() > 0.1 * len(teeth) else chin
    bone_weights = face.skin_weights[bound].toarray().mean(0)
    jaw = Jaw(np.zeros(len(roles)), centre, fit_key_motions(face, roles, lining, features, centre), bone_weights)
    return replace(jaw, skin_weights=_skin_weights(face, roles, jaw, features, jaw_bones))


def fit_key_motions(face: Face, roles: Ints, lining: Bools, features: FeaturePoints, centre: Floats) -> Floats:
    """The jaw's motion about its centre by each key, (K, 6)."""
    if not face.key_names:
        return np.zeros((0, 6))
    if not teeth_are_keyed(face, roles):
        return _by_chin(face, roles, lining, features, centre)
    teeth = _lower_teeth(roles)
    middle, moves = face.neutral[teeth].mean(0), key_motions(face, teeth)
    rest, shifts = face.neutral[teeth] - middle, moves.mean(1)
    rotations = best_rotations((rest + moves - shifts[:, None]).transpose(0, 2, 1) @ rest)
    return np.c_[Rotation.from_matrix(rotations).as_rotvec(), shifts + (rotations - np.eye(3)) @ (centre - middle)]


def teeth_are_keyed(face: Face, roles: Ints) -> bool:
    teeth = _lower_teeth(roles)
    return len(teeth) >= 4 and bool(np.linalg.norm(key_motions(face, teeth).mean(1), axis=1).max(initial=0) > STILL)


def is_keyed(jaw: Jaw) -> bool:
    return bool(np.linalg.norm(jaw.key_motions[:, 3:], axis=1).max(initial=0) > STILL)


def is_moved_by_bones(survey: Survey) -> bool:
    """Whether some bone moves its lips, lids or brows against the others. A neck or a pair of eyes does not."""
    rows = [number for number, name in enumerate(NAMES) if any(word in name for word in ("lip", "lid", "brow"))]
    corners = survey.face.triangles[survey.features.triangles[rows], 0]
    return bool(np.ptp(survey.face.skin_weights[corners].toarray(), axis=0).max(initial=0) > 0.3)


def _lower_teeth(roles: Ints) -> Ints:
    teeth = np.flatnonzero(roles == Role.LOWER_TEETH)
    return teeth[:: len(teeth) // 4000 + 1]


def _by_chin(face: Face, roles: Ints, lining: Bools, features: FeaturePoints, centre: Floats) -> Floats:
    """Skin says too little for six degrees of freedom, so here the jaw only opens, swings aside and juts."""
    tip, wide = (_about_chin(face, roles, lining, features, radius) for radius in (12, 35))
    chin, shifts = face.neutral[tip].mean(0), key_motions(face, tip).mean(1)
    lever = chin - HINGE
    reach = np.hypot(*lever[1:])
    pitches = np.arcsin(((lever[2] + shifts[:, 2]) / -reach).clip(-1, 1)) - np.arcsin(lever[2] / -reach)
    turns = np.c_[pitches, np.zeros_like(pitches), -shifts[:, 0] / lever[1] / 2]
    changes = Rotation.from_rotvec(turns).as_matrix() - np.eye(3)

    # Flesh that slides over a still jaw fades within the chin, and teeth stop the jaw from rising.
    rigid = shifts[:, None] + (face.neutral[wide] - chin) @ changes.transpose(0, 2, 1)
    moves = key_motions(face, wide)
    misfits = np.linalg.norm(moves - rigid, axis=2).mean(1) / np.linalg.norm(rigid, axis=2).mean(1).clip(1e-3)
    rising = shifts[:, 2] / np.linalg.norm(shifts, axis=1).clip(1e-3)
    trust = smoothstep(misfits, 0.45, 0.3) * smoothstep(rising, 0.6, 0.4)
    return np.c_[turns, shifts + changes @ (centre - chin)] * trust[:, None]


def _about_chin(face: Face, roles: Ints, lining: Bools, features: FeaturePoints, radius: float) -> Ints:
    """The outer skin near the underside of the chin, short of the lip."""
    outer = np.flatnonzero((roles == Role.SKIN) & ~lining)
    offsets = face.neutral[outer] - features["chin"]
    distances = np.linalg.norm((offsets - (0, 5, -2)) * (1, 1.3, 2), axis=1)
    return outer[distances <= max(radius, np.sort(distances)[: int(radius) // 3 + 1][-1])]


def _skin_weights(face: Face, roles: Ints, jaw: Jaw, features: FeaturePoints, jaw_bones: Bools) -> Floats:
    skin = Surface(face.neutral, face.triangles[(roles == Role.SKIN)[face.triangles].all(1)])
    sizes = np.linalg.norm(jaw.key_motions[:, 3:], axis=1)
    if jaw_bones.any() and sizes.max(initial=0) < 10:
        weights = face.skin_weights @ jaw_bones.astype(float)
    elif is_keyed(jaw):
        # Least squares, led by the keys that move the jaw most; at the hinge, where none does, it tends to 0.
        along, squares = np.zeros((2, len(roles)))
        for key in np.flatnonzero(sizes > 0.2 * sizes.max()):
            motion = jaw.keyed(np.arange(len(sizes)) == key)
            rigid = face.neutral @ motion[:, :3].T + motion[:, 3] - face.neutral
            say = (sizes[key] / sizes.max()) ** 2
            along += say * np.einsum("pi,pi->p", face.key(key), rigid)
            squares += say * np.square(rigid).sum(1)
        weights = smoothed(skin, (along / np.maximum(squares, (0.2 * sizes.max()) ** 2)).clip(0, 1), 1.5)
    else:
        weights = guessed_jaw_weights(skin, (features["upper_lip_inner"] + features["lower_lip_inner"]) / 2)
        weights[roles == Role.TONGUE] = 1
    weights[np.isin(roles, (Role.UPPER_TEETH, Role.RIGHT_EYE, Role.LEFT_EYE))] = 0
    weights[roles == Role.LOWER_TEETH] = 1
    return np.where(weights < 1e-4, 0, weights.clip(0, 1))
