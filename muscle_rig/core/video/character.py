"""The character as the landmark model would see it: how each of its keys moves the points, the lids and the eyes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Sparse
from ..capture.gestures import find_gestures
from ..capture.matching import match_keys
from ..face.survey import Role, Survey
from ..fitting.footage.outlines import find_outlines
from ..fitting.footage.patch import find_patch
from ..footage.landmarks import FEATURES, LOOPS, MESH_COUNT, POINT_COUNT, SCORE_NAMES, UPPER_SCORES
from ..geometry.warp import radial_warp
from .heads import EYES, FULL_GAZE, LIDS, gaps

_ARKIT_SET = 20  # with so many of its keys a face needs no others, and its visemes would only compete with them
_SCORES_OF_GESTURES = {
    "open": "jawOpen",
    "pucker": "mouthPucker",
    "smile": "mouthSmile",
    "frown": "browDown",
    "raise": "browInnerUp",
    "blink": "eyeBlink",
}
_VOWEL = 0.5  # the score of the jaw at which a drawn mouth is wide open
_LEAST_GAZE = np.radians(4)
_LEAST_MOTION = 0.5  # mm
_UPPER_FACE = -25.0  # mm: a key that works above this height belongs to the eyes and brows
_BLUR = 0.3  # mm: a point this near to a vertex is still shared with its neighbours


@dataclass(frozen=True)
class Character:
    """A key that goes both ways is two shapes. Lengths are canonical millimetres."""

    key_names: tuple[str, ...]
    to_keys: Floats  # (S, K): the keys' weights in each shape
    motions: Floats  # (S, 478, 3)
    gazes: Floats  # (S, 2, 2): how far it turns each eye, as `heads.gazes` counts
    by_scores: Floats  # (51, S): what each score says of it
    rest_gaps: Floats  # (5,), of the openings

    @property
    def shut_lids(self) -> Floats:
        """The gap of each eye in its blink, (2,). Lids overlap there, or stay a little apart, as they were sculpted."""
        return self.rest_gaps[LIDS] + gaps(self.motions)[:, LIDS].min(0, initial=0)

    def upper_shapes(self, average_face: Floats) -> Bools:
        """Those of the eyes and brows, (S,)."""
        energies = np.square(self.motions[:, :MESH_COUNT]).sum(2)
        named = self.by_scores[UPPER_SCORES].any(0)
        moving = energies @ (average_face[:, 2] > _UPPER_FACE) > energies.sum(1) / 2
        return np.where(self.by_scores.any(0), named, moving | self.gazes.any((1, 2)))


def read_character(survey: Survey, average_face: Floats, limits: Mapping[str, tuple[float, float]]) -> Character:
    """limits: the range of each key that may be used."""
    names = _chosen(list(limits))
    rows, spots = [survey.face.key_names.index(name) for name in names], landmark_spots(survey, average_face)
    used = np.unique(spots.indices)
    motions = spots[:, used].toarray() @ survey.face.keys_of(used)[rows].toarray().reshape(len(rows), -1, 3)
    moves_skin = np.abs(motions).max((1, 2)) > _LEAST_MOTION
    by_scores = _by_scores(names, survey, moves_skin)
    turns = _gazes(survey, rows, by_scores)
    is_felt = by_scores.any(0) | turns.any((1, 2)) | moves_skin
    ends = [
        end * np.eye(len(names))[key]
        for key in np.flatnonzero(is_felt)
        for end in np.clip(limits[names[key]], -1.0 * (not by_scores[:, key].any()), 1)
        if end
    ]
    to_keys = np.reshape(ends, (-1, len(names)))
    return Character(
        tuple(np.array(names)[is_felt].tolist()),
        to_keys[:, is_felt],
        np.tensordot(to_keys, motions, 1),
        np.tensordot(to_keys, turns, 1),
        by_scores @ (to_keys.T > 0),
        gaps(spots @ survey.face.neutral),
    )


def landmark_spots(survey: Survey, average_face: Floats) -> Sparse:
    """Where the points lie on the skin, (478, V). The irises' rows are empty."""
    patch, features = find_patch(survey), survey.features
    warp = radial_warp(average_face[list(FEATURES.values())], np.array([features[name] for name in FEATURES]))
    distances, nearest = KDTree(survey.face.neutral[patch.vertices]).query(warp(average_face), 3)
    shares = 1 / (distances + _BLUR) ** 2
    shares /= shares.sum(1, keepdims=True)
    spots = np.zeros((POINT_COUNT, len(patch.vertices)), np.float32)
    spots[np.arange(MESH_COUNT)[:, None], nearest] = shares
    # The nearest skin to a lip or a lid may be that of the other one.
    for name, edges in find_outlines(survey, patch).items():
        x, corner = average_face[LOOPS[name], 0], len(LOOPS[name]) // 2
        columns = np.rint((x - x[0]) / (x[corner] - x[0]) * (edges[0].line.shape[0] - 1)).astype(int)
        upper, lower = (edge.line[columns].toarray() for edge in edges)
        on_upper = (1 + np.sign(np.arange(len(x)) * (corner - np.arange(len(x)))))[:, None] / 2
        spots[LOOPS[name]] = on_upper * upper + (1 - on_upper) * lower
    own = csr_array(spots)
    return csr_array((own.data, patch.vertices[own.indices], own.indptr), (POINT_COUNT, len(survey.face.neutral)))


def _chosen(names: list[str]) -> list[str]:
    named = list(match_keys(SCORE_NAMES, names))
    return named if len(named) >= _ARKIT_SET else names


def _by_scores(names: list[str], survey: Survey, moves_skin: Bools) -> Floats:
    """By the keys' names, (51, K); on a face that is drawn on cards, of which the points say nothing, by gestures."""
    matrix = np.zeros((len(SCORE_NAMES), len(names)))
    for name, scores in match_keys(SCORE_NAMES, names).items():
        matrix[scores, names.index(name)] = 1 / len(scores)
    for gesture, weights in find_gestures(names, survey, ()).items():
        scores = [row for row, name in enumerate(SCORE_NAMES) if name.startswith(_SCORES_OF_GESTURES.get(gesture, "?"))]
        is_drawn = not moves_skin[[names.index(name) for name in weights]].all()
        if scores and is_drawn and not matrix[scores].any():
            for name, weight in weights.items():
                matrix[scores, names.index(name)] = weight / len(scores) / (_VOWEL if gesture == "open" else 1)
    return matrix


def _gazes(survey: Survey, rows: list[int], by_scores: Floats) -> Floats:
    turns = np.zeros((len(rows), 2, 2))
    for eye, (role, side) in enumerate(zip((Role.LEFT_EYE, Role.RIGHT_EYE), ("Left", "Right"))):
        if len(ball := np.flatnonzero(survey.roles == role)):
            points = survey.face.neutral[ball]
            pupil = ball[points[:, 1] <= points[:, 1].min() + np.ptp(points[:, 0]) / 20]
            moves = survey.face.keys_of(pupil)[rows].toarray().reshape(len(rows), -1, 3).mean(1)[:, ::2]
            angles = np.arcsin((moves / max(np.ptp(points[:, 0]) / 2, 1)).clip(-1, 1))
            turns[:, eye] = angles * (np.abs(angles) > _LEAST_GAZE)
        outward = 1 if EYES[eye].endswith("L") else -1
        for name, way in {"Out": (outward, 0), "In": (-outward, 0), "Up": (0, 1), "Down": (0, -1)}.items():
            is_named = by_scores[SCORE_NAMES.index(f"eyeLook{name}{side}")] > 0
            turns[is_named & ~turns[:, eye].any(1), eye] = FULL_GAZE * np.array(way)
    return turns
