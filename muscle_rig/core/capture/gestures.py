"""Which keys make a smile, a frown and the like: by their names, or else by how they move the feature points."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import lsq_linear

from ..arrays import Floats
from ..face.feature_points import NAMES, opposite
from ..face.survey import Role, Survey
from .matching import match_keys

Move: TypeAlias = tuple[float, float, float]


class Gesture(NamedTuple):
    label: str
    arkit: dict[str, float]  # weights, for both sides; it cannot do without the first
    moves: dict[str, Move]  # of the feature points in the middle and on the left, canonical


def _lips(upper: Move, lower: Move) -> dict[str, Move]:
    return {"upper_lip": upper, "upper_lip_inner": upper, "lower_lip_inner": lower, "lower_lip": lower}


GESTURES = {
    "open": Gesture(
        "open the jaw",
        {"jawOpen": 1},
        _lips((0, 0, -2), (0, 17, -35)) | {"chin": (0, 28, -28), "mouth_corner.L": (-2, 11, -15)},
    ),
    "pucker": Gesture(
        "pucker",
        {"mouthPucker": 1, "mouthFunnel": 0.3},
        _lips((0, -9, 3), (0, -9, -2)) | {"mouth_corner.L": (-6, -9, 0)},
    ),
    "press": Gesture("", {"mouthPress": 1}, {}),  # at rest the lips are shut already
    "smile": Gesture(
        "smile",
        {"mouthSmile": 0.9, "cheekSquint": 0.6, "eyeSquint": 0.5},
        _lips((0, 2, 3), (0, 1, 4)) | {"mouth_corner.L": (6, 7, 10), "nose_wing.L": (2, 0, 1)},
    ),
    "frown": Gesture(
        "frown",
        {"browDown": 1, "noseSneer": 0.5, "eyeSquint": 0.4, "mouthFrown": 0.5},
        {"brow_inner.L": (-4, -1, -5), "brow_outer.L": (-2, -2, -4)},
    ),
    "raise": Gesture(
        "raise the brows",
        {"browInnerUp": 1, "browOuterUp": 1, "eyeWide": 0.4},
        {"brow_inner.L": (0, 0, 8), "brow_outer.L": (0, 2, 7)},
    ),
    "blink": Gesture("blink", {"eyeBlink": 1}, {"lid_upper.L": (-1, 1, -10)}),
}
_RELUCTANCE = 1.0  # mm of error that a key's full weight must save, so that keys which move no feature stay at 0
_LEAST_WEIGHT = 0.5  # of the largest: lesser keys only make up for a face that is not average
_LEAST_LIKENESS = 0.6  # the cosine between the motion wanted and that found
_STILL, _ON_A_CARD, _DRAWN_EYE = 0.5, 12.0, 32.0  # mm
_FLATTENED = 0.3  # the share of its area that a drawn eye loses in a blink, at least
_LEAST_SHARE = 0.15  # of the motion wanted


def find_gestures(names: Sequence[str], survey: Survey | None, spared: Collection[str]) -> dict[str, dict[str, float]]:
    """The keys' weights, for each gesture that they can make. spared: keys that are no expression."""
    usable = [name for name in names if name not in spared]
    found = {name: _by_name(gesture, usable) for name, gesture in GESTURES.items()}
    if survey and (rows := [row for row, name in enumerate(survey.face.key_names) if name in usable]):
        keys, motions = [survey.face.key_names[row] for row in rows], _feature_motions(survey)[rows]
        found = {name: weights or _by_motion(GESTURES[name], keys, motions) for name, weights in found.items()}
    return {name: weights for name, weights in found.items() if weights}


def _by_name(gesture: Gesture, keys: list[str]) -> dict[str, float]:
    def namesakes(name: str) -> Collection[str]:
        return match_keys([name], keys) or match_keys([f"{name}Left", f"{name}Right"], keys)

    is_known = namesakes(next(iter(gesture.arkit)))
    return {key: weight for name, weight in gesture.arkit.items() for key in namesakes(name) if is_known}


def _feature_motions(survey: Survey) -> Floats:
    """Each key's, (K, 28, 3)."""
    features = survey.features
    corners = survey.face.keys_of(survey.face.triangles[features.triangles].ravel()).toarray()
    motions = np.einsum("kpci,pc->kpi", corners.reshape(-1, len(NAMES), 3, 3), features.barycentric)
    cards = np.flatnonzero(survey.roles == Role.HAIR)
    if np.abs(motions).max() > _STILL or not len(cards):
        return motions
    for point, name in enumerate(NAMES):  # the face is drawn on a still skin
        distances = np.linalg.norm(survey.face.neutral[cards] - features[name], axis=1)
        if name.startswith("lid_upper"):
            motions[:, point] = np.outer(_shutting(survey, features[name]), GESTURES["blink"].moves["lid_upper.L"])
        elif len(near := cards[distances < _ON_A_CARD]) and ("lip" in name or name.startswith(("mouth", "brow"))):
            moves = survey.face.keys_of(near).toarray().reshape(len(motions), -1, 3)
            way = 1 if name.startswith("upper_lip") else -1 if name.startswith("lower_lip") else 0
            furthest = way * moves[..., 2] if way else np.linalg.norm(moves, axis=2)
            motions[:, point] = moves[np.arange(len(moves)), furthest.argmax(1)]
    on_lid = np.array([name.startswith("lid_upper") for name in NAMES])
    motions[np.ix_(motions[:, on_lid].any((1, 2)), ~on_lid)] = 0  # a drawn brow may drop with its blink
    return motions


def _shutting(survey: Survey, lid: Floats) -> Floats:
    """How far each key shuts a drawn eye, from 0 to 1, (K,). A blink flattens its cards; a glance only moves them."""
    face = survey.face
    is_near = (survey.roles == Role.HAIR) & (np.linalg.norm((face.neutral - lid)[:, ::2], axis=1) < _DRAWN_EYE)
    corners = face.triangles[is_near[face.triangles].all(1)].ravel()
    moves = np.pad(face.keys_of(corners).toarray(), ((1, 0), (0, 0)))
    edges = np.diff((face.neutral[corners].ravel() + moves).reshape(len(moves), len(corners) // 3, 3, 3), axis=2)
    rest, *areas = np.abs(np.linalg.det(edges[..., ::2])).sum(1)
    lost = 1 - np.array(areas) / max(rest, 1e-9) if rest else np.zeros(len(areas))
    return (lost > _FLATTENED) * lost / max(lost.max(), _FLATTENED)


def _by_motion(gesture: Gesture, keys: list[str], motions: Floats) -> dict[str, float]:
    moves = np.zeros((len(NAMES), 3))
    for name, move in gesture.moves.items():
        moves[NAMES.index(opposite(name))] = np.multiply(move, (-1, 1, 1))
        moves[NAMES.index(name)] = move
    matrix, wanted = motions.reshape(len(keys), -1).T, moves.ravel()
    weights = _weights(matrix, wanted)
    weights = _weights(matrix * (weights > _LEAST_WEIGHT * weights.max()), wanted).round(2)
    made, size = matrix @ weights, np.linalg.norm(wanted)
    if made @ wanted <= size * max(_LEAST_LIKENESS * np.linalg.norm(made), _LEAST_SHARE * size):
        return {}
    return {key: float(weight) for key, weight in zip(keys, weights) if weight}


def _weights(matrix: Floats, wanted: Floats) -> Floats:
    count = matrix.shape[1]
    held = np.vstack([matrix, _RELUCTANCE * np.eye(count)])
    return lsq_linear(held, np.r_[wanted, np.zeros(count)], (0, 1), method="bvls").x
