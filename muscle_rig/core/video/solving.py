"""The character's shapes that do what the actor does: bounded least squares, a frame at a time."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ..arrays import Bools, Floats
from ..footage.landmarks import BROWS, CHIN, LOOPS, MESH_COUNT, NOSE, OVAL, POINT_COUNT
from ..geometry.ramps import smoothstep
from .actor import Actor
from .character import Character
from .evidence import Evidence, gather
from .heads import ANGLES, LIDS, LIPS, MIDDLE, ON_SKULL, aligned, gaps
from .regions import BOTH_EYES, MOUTH, memberships, on_lids
from .steadying import calmed

# How far each kind of evidence is expected to be off. Neighbouring points err alike, so each counts for little.
_ON_SKIN, _ON_OVAL, _ON_OUTLINE = 8.0, 8.0, 2.0  # mm: bare skin has nothing to see, so there the model mostly guesses
_ON_BROWS = 1.0
_IN_DEPTH = 12.0  # times as much: the model hardly sees lips pout
_TURN = np.radians(18)  # at which they are twice as far off
_OPEN_LIPS, _SHUT_LIPS, _LIDS = np.array([1.0, 0.4, 1.0]), np.array([0.3, 0.1, 0.3]), 0.15  # mm
_GAZE = np.radians(1)
_SCORED, _UNSCORED = 0.12, 0.4  # of a shape's weight
_UNSEEN = 0.5  # mm rms
_SPARSITY = 18.0  # the cost of a whole shape that its score does not ask for; less, if it has none
_NEIGHBOURS, _NEIGHBOURS_SPAN = 0.08, 0.05  # of a weight: from what it is within about so many seconds
_STILL_HEAD = np.radians(1.5)  # in a second
_TOUCHING = 1.5  # mm: a character's lips that are no further apart at rest are shut
_MOST_PIVOTS = 2000
_LIP_BAND = 0.95  # of the lips' outline: the nearest skin to the points within may be that of the other lip


class Solved(NamedTuple):
    weights: Floats  # (F, S)
    angles: Floats  # (F, 3): the head's `ANGLES`
    evidence: Evidence


class Solver:
    def __init__(self, character: Character, actor: Actor, average_face: Floats, strength: float = 1) -> None:
        """strength: it multiplies the actor's motions, and leaves shut what is shut."""
        self._character, self._actor, self._strength = character, actor, strength
        self._regions, self.precisions = memberships(average_face), _precisions(average_face)
        self._motions = character.motions.astype(np.float32)
        self._openings = np.c_[gaps(character.motions), character.gazes.reshape(-1, 4)]
        self._lids_travel = character.rest_gaps[LIDS] - character.shut_lids
        self._lips_parted = (character.rest_gaps[LIPS] - _TOUCHING).clip(0)
        # A shape that mostly does what the camera cannot see, such as a puffed cheek, must not stand in for another.
        unseen = np.square(character.motions * (self.precisions < 1 / _ON_OUTLINE**2)).sum(2).mean(1) / _UNSEEN**2
        self._stiffnesses = np.where(
            character.by_scores.any(0), 1 / _SCORED**2, (1 / _UNSCORED**2 + unseen).clip(max=1 / _SCORED**2)
        )
        self._sparsities = _SPARSITY * _SCORED * np.sqrt(self._stiffnesses)
        # What the actor does even at their most restful.
        evidence = gather(actor, actor.shape[None], actor.scores[None], np.ones((1, 3), bool), 1)
        blind = np.zeros((1, POINT_COUNT))
        held = self._weights(evidence, np.zeros((1, POINT_COUNT, 3)), blind, np.eye(3)[None], None, 1)
        self.neutral = actor.shape - np.tensordot(held[0], character.motions, 1)

    def solve(self, pixels: Floats, scores: Floats, is_seen: Bools, rate: float) -> Solved:
        """Consecutive frames. pixels: (F, 478, 3), with depths. is_seen: by region. rate: frames a second.

        The second round aligns the head with the expression known, and lets neighbouring frames settle what one frame
        leaves open. It does not blur what a frame shows plainly, such as shut lips.
        """
        visible = is_seen @ self._regions.T + 1e-3
        heads, near = aligned(pixels, self.neutral, ON_SKULL * visible), None
        for _ in range(2):
            points = self._actor.unturned(heads)
            evidence = gather(self._actor, points, scores, is_seen, rate)
            trust = visible / (1 + (heads.angles[:, None] / _TURN) ** 2) ** 2
            weights = self._weights(evidence, points - self.neutral, trust, heads.turns, near, self._strength)
            near = gaussian_filter1d(weights, _NEIGHBOURS_SPAN * rate, axis=0, mode="nearest")
            posed = self.neutral + np.tensordot(weights / self._strength, self._motions, 1)
            heads = aligned(pixels, posed, (ON_SKULL + (self.precisions[:, 0] > 0) / 20) * visible)
        angles = np.unwrap(Rotation.from_matrix(heads.turns).as_euler(ANGLES), axis=0)
        return Solved(weights, calmed(angles, _STILL_HEAD, rate), evidence)

    def _weights(
        self, evidence: Evidence, moves: Floats, trust: Floats, turns: Floats, near: Floats | None, strength: float
    ) -> Floats:
        """moves: of the points, (F, 478, 3). trust: in each, (F, 478). near: what the weights should stay near."""
        scored = (strength * evidence.scores @ self._character.by_scores).clip(0, 1)
        pulls = self._stiffnesses * scored - self._sparsities * smoothstep(scored, 0.2, 0.0)
        stiffnesses = self._stiffnesses + (near is not None) / _NEIGHBOURS**2
        pulls += 0 if near is None else near / _NEIGHBOURS**2
        targets, precisions = self._opening_targets(evidence, strength)
        roots, count = np.sqrt(trust[..., None] * self.precisions).astype(np.float32), len(self._motions)
        weights = np.zeros_like(pulls)
        for frame, to_camera in enumerate(turns.transpose(0, 2, 1).astype(np.float32)):
            rows = ((self._motions.reshape(-1, 3) @ to_camera).reshape(self._motions.shape) * roots[frame]).reshape(
                count, -1
            )
            openings = self._openings * precisions[frame]
            matrix = rows @ rows.T + openings @ self._openings.T + np.diag(stiffnesses)
            seen = rows @ (strength * moves[frame] @ to_camera * roots[frame]).ravel()
            weights[frame] = least_within_unit(
                matrix, seen + openings @ targets[frame] + pulls[frame], weights[frame - 1]
            )
        return weights

    def _opening_targets(self, evidence: Evidence, strength: float) -> tuple[Floats, Floats]:
        """By how much the openings and the gazes should change, and how surely: (F, 9) each."""
        lips, lids, gaze, _, is_seen = evidence
        targets = np.c_[strength * lips - self._lips_parted, (lids - 1) * self._lids_travel, gaze, gaze]
        of_lips = _SHUT_LIPS + smoothstep(lips[:, MIDDLE, None], 0.0, 3.0) * (_OPEN_LIPS - _SHUT_LIPS)
        of_eyes = is_seen[:, BOTH_EYES].any(1, keepdims=True) / np.repeat([_LIDS, _GAZE], [2, 4]) ** 2
        return targets, np.c_[is_seen[:, [MOUTH]] / of_lips**2, of_eyes]


def least_within_unit(matrix: Floats, pull: Floats, guess: Floats) -> Floats:
    """The w between 0 and 1 that minimises ½ wᵀ matrix w - pull w, by Júdice and Pires's block pivoting.

    SciPy's solvers take no guess, and so ten times as long as this does from the frame before.
    """
    is_full, is_free, fewest = guess >= 1, (guess > 0) & (guess < 1), len(pull) + 1
    for _ in range(_MOST_PIVOTS):
        weights, rows = is_full.astype(float), matrix[is_free]
        weights[is_free] = np.linalg.solve(rows[:, is_free], pull[is_free] - rows @ weights)
        slopes = (matrix @ weights - pull) * np.where(is_full, -1, 1)
        wrong = np.flatnonzero(np.where(is_free, (weights < 0) | (weights > 1), slopes < -1e-9))
        if not len(wrong):
            break
        wrong, fewest = (wrong, len(wrong)) if len(wrong) < fewest else (wrong[-1:], fewest)  # singly, it cannot cycle
        is_full[wrong], is_free[wrong] = is_free[wrong] & (weights[wrong] > 1), ~is_free[wrong]
    return weights.clip(0, 1)


def _precisions(average_face: Floats) -> Floats:
    """Of each point along the camera's right, sight and up, (478, 3)."""
    spreads = np.full(POINT_COUNT, np.inf)
    outline = average_face[LOOPS["lips_outer"], ::2]
    on_lips = np.linalg.norm((average_face[:, ::2] - outline.mean(0)) / (np.ptp(outline, axis=0) / 2), axis=1)
    spreads[:MESH_COUNT] = np.where(on_lips < _LIP_BAND, np.inf, _ON_SKIN)
    spreads[OVAL] = _ON_OVAL
    spreads[np.r_[LOOPS["lips_outer"], LOOPS["lips_inner"], CHIN, NOSE]] = _ON_OUTLINE
    spreads[BROWS] = _ON_BROWS
    spreads[:MESH_COUNT][on_lids(average_face)] = np.inf  # the eye's opening tells of those
    return 1 / np.outer(spreads, (1, _IN_DEPTH, 1)) ** 2
