"""The actor's own face at rest, learnt from the whole clip, so that no feature of theirs passes for an expression."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..footage.landmark_model import ExpressionModel
from ..footage.landmarks import LOOPS, MESH_COUNT, POINT_COUNT, RIGID, UPPER_SCORES, scores_named
from ..geometry.ramps import smoothstep
from .heads import LIDS, LIPS, MIDDLE, Aligned, aligned, gaps, gazes, lopsided
from .regions import covered

_FRONTAL = np.radians(15)  # beyond the clip's squarest frames
_RESTING = 0.12  # the share of the frames that stand for the rest
_SHUT_AT_MOST, _USUALLY_SHUT = 3.0, 0.5  # mm that the model leaves between shut lips
_LEAST_YAW = np.radians(3)  # a clip with smaller turns teaches little about them
_SMILES = scores_named("mouthSmile")
_OPENERS = scores_named("jawOpen", "mouthUpperUp", "mouthLowerDown")
_FAINT_SMILE = 0.2  # the sum of both sides' scores
_SMILING = 0.35, 0.65  # some faces at rest score the first; none the second


@dataclass(frozen=True)
class Actor:
    shape: Floats  # (478, 3): at their most restful, which may still be a smile
    by_yaw: Floats  # (478, 3): how the model's points stray as the camera's sight goes to the left
    sight: Floats  # (3,): the usual one
    shut_lips: Floats  # (3,): the gaps that the model leaves
    open_lids: Floats  # (2,)
    gaze: Floats  # (2, 2)
    biases: Floats  # (51,): what the model scores on their face at rest
    scores: Floats  # (51,): and on `shape`
    colours: Floats  # (478, 3)
    restful: float  # the time of the frame that is most like `shape`

    def unturned(self, heads: Aligned) -> Floats:
        """The points as they would be marked from the usual side, (F, 478, 3)."""
        return heads.points - np.multiply.outer((heads.sights - self.sight)[:, 0], self.by_yaw)


def learn_actor(sample: np.ndarray, model: ExpressionModel) -> Actor:
    """sample: `OBSERVATION`s from all over the clip."""
    heads = aligned(sample["points"], np.pad(model.average_face, ((0, POINT_COUNT - MESH_COUNT), (0, 0))))
    frontal = heads.angles <= np.quantile(heads.angles, 0.1) + _FRONTAL
    colours = np.median(sample["colours"][frontal], axis=0)
    clear = ~covered(sample, colours, model.average_face).any(1)
    clear |= not (clear & frontal).any()
    frontal &= clear
    heads = aligned(sample["points"], np.median(heads.points[frontal], axis=0))
    sight = np.median(heads.sights[frontal], axis=0)
    # Expressions are mostly alike on both sides, and what a turn does to the model is opposite on them.
    yaws, strays = (heads.sights - sight)[clear, 0], heads.points[clear] - heads.points[frontal].mean(0)
    by_yaw = lopsided(np.tensordot(yaws, strays, 1), model.average_face) / (yaws @ yaws + len(yaws) * _LEAST_YAW**2)

    points = (heads.points - np.multiply.outer((heads.sights - sight)[:, 0], by_yaw))[frontal]
    scores, openings = np.array([model.scores(own[:, :2]) for own in sample["points"][frontal]]), gaps(points)
    least = np.quantile(openings[:, LIPS], 0.01, axis=0)
    shut = least if least[MIDDLE] < _SHUT_AT_MOST else np.full(3, _USUALLY_SHUT)
    mouth, eyes = _restfulness(scores, openings[:, MIDDLE] - shut[MIDDLE], sample["steps"][frontal])
    of_mouth, of_eyes = _best(mouth), _best(eyes)
    height = smoothstep(model.average_face[:, 2], -35.0, -15.0)
    of_upper = np.r_[height, np.ones(POINT_COUNT - MESH_COUNT)][:, None]
    shape = of_upper * points[of_eyes].mean(0) + (1 - of_upper) * points[of_mouth].mean(0)
    resting = np.where(UPPER_SCORES, scores[of_eyes].mean(0), scores[of_mouth].mean(0))
    # The scores know a smile and an open mouth on anyone, even if the clip shows nothing else.
    is_meant = _SMILES * smoothstep(resting[_SMILES].mean(), *_SMILING) + _OPENERS * (least[MIDDLE] >= _SHUT_AT_MOST)
    restful = float(sample["seconds"][frontal][(mouth + eyes).argmin()])
    biases = resting * (1 - is_meant)
    return Actor(shape, by_yaw, sight, shut, gaps(shape)[LIDS], gazes(shape), biases, resting, colours, restful)


def _restfulness(scores: Floats, lip_gaps: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """How far each frame's mouth, and its eyes and brows, are from rest, (F,) each.

    A mouth rests when it is shut, still and does least. Brows and lids go both ways, so they rest where they usually
    are without a smile.
    """
    excess, eyes = (scores - np.quantile(scores, 0.1, axis=0)).clip(0), scores[:, UPPER_SCORES]
    smiles = excess[:, _SMILES].sum(1)
    speeds = np.linalg.norm(steps[:, LOOPS["lips_outer"]] - steps[:, RIGID].mean(1, keepdims=True), axis=2).mean(1)
    mouth = excess[:, ~UPPER_SCORES].sum(1) + 2 * smiles + lip_gaps.clip(0) / 4 + speeds / (2 * speeds.mean() + 1e-9)
    usual = np.median(eyes[smiles < smiles.min() + _FAINT_SMILE], axis=0)
    return mouth, np.abs(eyes - usual).sum(1) + 2 * smiles


def _best(costs: Floats) -> Bools:
    return costs <= np.quantile(costs, _RESTING)
