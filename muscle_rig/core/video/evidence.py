"""What the frames say of the actor's expression, with their own features and the model's known faults taken out."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..arrays import Bools, Floats
from ..footage.landmarks import scores_named
from ..geometry.ramps import smoothstep
from .actor import Actor
from .heads import FULL_GAZE, LIDS, LIPS, MIDDLE, Aligned, gaps, gazes
from .regions import BOTH_EYES
from .steadying import calmed

_LIPS_MEET = 0.5, 3.5  # mm: the model rounds off a closure, so a gap below the second is narrowed, to 0 at the first
_LIDS_MEET = 0.36, 0.8  # likewise, as shares of the open eye
_BETWEEN_FRAMES = 0.2  # of a valley's depth: lips that come and go within two frames were nearer in between
_WINK = 0.25, 0.45  # lids that differ by less than the first, as a share of their opening, move as one
_FAR_EYE, _PROFILE = np.sin(np.radians(35)), np.radians(60)  # turns that hide one eye, and all expression
_AROUND_COVER = 0.08  # seconds: a hand misleads the model before it hides the feature
_LEAST_TRAVEL = 0.5  # of a score, so that one which rests near 1 is not all noise
_GAZE_HOLDS = 0.08  # seconds
_STILL_LIDS, _STILL_GAZE = 0.1, np.radians(4)  # in a second


class Evidence(NamedTuple):
    lips: Floats  # (F, 3): the gaps, in mm; 0 when shut
    lids: Floats  # (F, 2): 0 when shut, 1 at rest
    gaze: Floats  # (F, 2): of both eyes, as `heads.gazes` counts
    scores: Floats  # (F, 51): 0 at rest
    is_seen: Bools  # (F, 3), by region


def hidden_regions(is_covered: Bools, heads: Aligned, rate: float) -> Bools:
    """(F, 3). rate: frames a second."""
    hidden = maximum_filter1d(is_covered, 1 + 2 * round(_AROUND_COVER * rate), axis=0)
    hidden[:, BOTH_EYES] |= heads.sights[:, :1] * (1, -1) > _FAR_EYE
    return hidden | (heads.angles > _PROFILE)[:, None]


def gather(actor: Actor, points: Floats, scores: Floats, is_seen: Bools, rate: float) -> Evidence:
    """Of consecutive frames. points: (F, 478, 3), in the head's frame. scores: the model's."""
    openings, eyes_seen = gaps(points), is_seen[:, BOTH_EYES] + 1e-6
    lips = _lips(openings[:, LIPS] - actor.shut_lips)
    lids = calmed(_lids(openings[:, LIDS] / np.maximum(actor.open_lids, 1), eyes_seen), _STILL_LIDS, rate)
    # Behind a lid, the model guesses an iris, and it guesses low.
    trust = (eyes_seen * smoothstep(lids, 0.5, 0.85) + 1e-9)[..., None]
    sums, totals = (trust * (gazes(points) - actor.gaze)).sum(1), trust.sum(1)
    near_sums, near_totals = (gaussian_filter1d(own, _GAZE_HOLDS * rate, axis=0) for own in (sums, totals))
    gaze = calmed((sums + 0.5 * near_sums / (near_totals + 1e-3)) / (totals + 0.5), _STILL_GAZE, rate)
    return Evidence(lips, lids, gaze, _corrected(scores, actor.biases, lips[:, MIDDLE], lids, gaze), is_seen)


def _lips(gaps: Floats) -> Floats:
    padded = np.pad(gaps, ((1, 1), (0, 0)), "edge")
    gaps = gaps - _BETWEEN_FRAMES * ((padded[:-2] + padded[2:]) / 2 - gaps).clip(0)
    return gaps.clip(0) * smoothstep(gaps[:, MIDDLE, None], *_LIPS_MEET)


def _lids(shares: Floats, seen: Floats) -> Floats:
    both = (shares * seen).sum(1, keepdims=True) / seen.sum(1, keepdims=True)
    shares = both + seen * smoothstep(np.ptp(shares, axis=1, keepdims=True), *_WINK) * (shares - both)
    return shares * smoothstep(shares, *_LIDS_MEET)


def _corrected(scores: Floats, biases: Floats, gap: Floats, lids: Floats, gaze: Floats) -> Floats:
    """Where a length was measured it takes the score's place. The model never scores the cheeks."""
    scores = ((scores - biases) / np.maximum(1 - biases, _LEAST_TRAVEL)).clip(0)
    scores[:, scores_named("jawOpen")] *= smoothstep(gap, -2.0, 4.0)[:, None]
    scores[:, scores_named("eyeBlink")] = smoothstep(lids, 1.0, 0.0)
    scores[:, scores_named("eyeWide")] = smoothstep(lids, 1.05, 1.45)
    scores[:, scores_named("eyeSquint")] *= smoothstep(lids, 0.4, 0.8)
    scores[:, scores_named("cheekSquint")] = scores[:, scores_named("mouthSmile")] / 2
    left, up = gaze.T / FULL_GAZE
    scores[:, scores_named("eyeLook")] = np.c_[-up, -up, -left, left, left, -left, up, up].clip(0, 1)
    return scores
