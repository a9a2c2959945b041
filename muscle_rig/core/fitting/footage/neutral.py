"""Finding the actor's neutral among the frames, for a face that the artist has not posed."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...face.survey import Survey
from ...footage.curves import Curve
from .gaps import EYES, LIPS, MIDDLE, Clip, gap, life_size, shut_gaps
from .outlines import find_outlines, spans
from .patch import find_patch

_POSED = 0.5  # mm: skin that has moved further was posed on purpose
_PARTED = 1.0  # mm more than the actor's lips are ever shut
_PLAINLY_PARTED = 5.0  # mm: a landmark model takes the shadow between full lips for a gap of nearly this
_SLACK = 3.0  # mm: lips so far apart are still nearer to the neutral than a shut smile is
_UNUSUAL_EYES = 0.3  # of their usual gap
_UNUSUAL_MOUTH = 4.0  # mm of width and thickness: a smile, a pout or pressed lips
_ASIDE = 0.5  # what a millimetre counts by which the lips are off the middle, as in a turn


class Expression(NamedTuple):
    """In mm."""

    lips: float  # their gap
    eyes: float
    width: float  # of the mouth
    thickness: float  # of both lips
    aside: float


class Neutral:
    def __init__(self, survey: Survey, clip: Clip) -> None:
        self._survey, self._patch, self._shut = survey, find_patch(survey), shut_gaps(clip).get(LIPS)
        self._seen = {frame: seen for frame, curves in clip.items() if (seen := _expression(curves))}
        outlines, skin = find_outlines(survey, self._patch), survey.face.neutral[self._patch.vertices]
        self._lips = spans(outlines[LIPS], MIDDLE)
        self._rest = float(np.mean(self._lips @ skin[:, 2]))
        outer = outlines["lips_outer"]
        self._mouth = np.ptp(outer[0].line @ skin[:, 0]), np.mean(spans(outer, MIDDLE) @ skin[:, 2]) - self._rest

    def is_at_rest(self, posed: Floats) -> bool:
        """posed: the surveyed face's vertices, (V, 3)."""
        return bool(np.abs(posed - self._survey.face.neutral)[self._patch.vertices].max() < _POSED)

    def better_than(self, frame: int) -> list[int]:
        """The frames to calibrate on instead, the best first. Empty if this one will do: the artist chose it."""
        if frame not in self._seen:
            return []
        frames = np.array(list(self._seen))
        lips, eyes, width, thickness, aside = np.transpose(list(self._seen.values()))
        is_open = np.abs(eyes - np.median(eyes)) <= _UNUSUAL_EYES * np.median(eyes)
        if not is_open.any():
            return []
        least = max(lips[is_open].min(), self._shut or 0, self._rest)
        is_calm, mouths, own = is_open & (lips < least + _PARTED), np.c_[width, thickness], frames == frame
        usual = np.median(mouths[is_calm], axis=0)
        unusual = np.linalg.norm(mouths - usual, axis=1)
        # A smile may be held for most of a clip. Then it is the usual mouth that is less like the rig's.
        less_like = np.linalg.norm(mouths - self._mouth, axis=1) - np.linalg.norm(usual - self._mouth)
        is_calm &= (unusual < _UNUSUAL_MOUTH) | (less_like < 0)
        is_slack = is_open & (lips < least + _SLACK) & (less_like < -_UNUSUAL_MOUTH)
        if (is_calm | is_slack)[own].any():
            return []
        costs = unusual + np.abs(lips - least) + np.abs(eyes - np.median(eyes)) + _ASIDE * np.abs(aside)
        return frames[is_calm][np.argsort(costs[is_calm])].tolist()

    def parting(self, frame: int) -> float:
        """In a clip where the lips never meet: by how much they are further apart than the rig's, in mm."""
        lips = self._seen[frame].lips if self._shut is None and frame in self._seen else 0.0
        return lips - self._rest if lips > max(_PLAINLY_PARTED, self._rest + _PARTED) else 0.0

    def estimated(self, posed: Floats, frame: int) -> Floats:
        """The face with its mouth opened as far as the actor's."""
        opening = self._survey.opening
        reach = float(np.mean(self._lips @ opening[self._patch.vertices, 2]))
        return posed + opening * self.parting(frame) / reach if reach > _PARTED else posed


def _expression(curves: Mapping[str, Curve]) -> Expression | None:
    loops = life_size(curves)
    if "lips_outer" not in loops:
        return None
    outer, corner = loops["lips_outer"]
    lips, eyes = gap(*loops[LIPS]) if LIPS in loops else 0.0, np.mean([gap(*loops[name]) for name in EYES])
    return Expression(lips, float(eyes), outer[corner, 0] - outer[0, 0], gap(outer, corner) - lips, outer[:, 0].mean())
