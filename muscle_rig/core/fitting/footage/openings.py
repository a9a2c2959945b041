"""The rig's lids and lips shut when the actor's do, though the two differ in size and the curves never quite meet."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Sparse
from ...face.survey import Survey
from ...footage.curves import Curve
from .calibration import Calibration
from .estimate import Linearised, State, squares
from .gaps import EYES, LIPS, MIDDLE, gap
from .marks import chord_frame, left_corner
from .outlines import find_outlines, spans
from .view import View

_SHUT_SPREAD, _OPEN_SPREAD = 0.1, 0.1  # how exactly a gap is met: in mm, and as a share of how far it is open
_NEARLY_SHUT = 1.0  # mm
_ROUNDED = 2.0  # mm: lips touch behind the rims that are seen, which may so be this far apart
_CONTACTS = np.linspace(0.15, 0.85, 7)  # of the way from corner to corner
_BLINK = 0.15  # a key that leaves less of the eye open is the rig's own idea of shut
_LEAST_TRAVEL = 2.0  # mm, of the actor's lids
_MOST_FORESHORTENED = 0.5  # from further above or below, a gap is hardly seen


@dataclass(frozen=True)
class Opening:
    """An eye or the mouth. Gaps are in mm."""

    spans: Sparse  # (S, N): from the lower rim to the upper, about the middle, as a matrix on the patch
    rest: float  # the rig's gap in its neutral
    shut: float
    loop: Floats  # (P, 3): the actor's curve in the neutral
    corner: int
    actors_shut: float | None  # None if the clip does not show it

    def for_lids(self, seen: float, neutral: float) -> float:
        """The rig's gap, from the actor's: shut is shut, and the neutral is the neutral."""
        shut = self.actors_shut or 0.0
        return self.shut + (self.rest - self.shut) * max(seen - shut, 0) / max(neutral - shut, _LEAST_TRAVEL)

    def for_lips(self, seen: float, neutral: float) -> float:
        """Likewise, but millimetre for millimetre, and from whichever of the two lets them meet sooner."""
        from_shut = np.inf if self.actors_shut is None else self.shut - self.actors_shut
        return max(seen + min(self.rest - neutral, from_shut), min(self.rest, 0))


@dataclass(frozen=True)
class Heights:
    """A term on the rig's own skin, without the actor's features: the heights of some spans."""

    likeness: Floats  # (N, 3)
    spans: Sparse  # (S, N)
    targets: Floats  # (S,)
    spread: float
    is_floor: bool  # then each may be higher; otherwise only their mean counts

    def linearised(self, state: State) -> Linearised:
        def residuals(other: State) -> Floats:
            misses = (self.spans @ (other.positions[:, 2] - self.likeness[:, 2]) - self.targets) / self.spread
            return misses.clip(max=0) if self.is_floor else misses.mean(keepdims=True)

        rows = self.spans @ state.skin.derivatives[:, 2] / self.spread
        rows = rows * (residuals(state) < 0)[:, None] if self.is_floor else rows.mean(0, keepdims=True)
        return squares(residuals, state, np.pad(rows, ((0, 0), (0, 6))))


class Wanted(NamedTuple):
    terms: list[Heights]
    curves: dict[str, Curve]  # with the upper lids where the rig's gap puts them, so that the two terms agree
    shut: tuple[str, ...]


class Openings:
    def __init__(self, survey: Survey, calibration: Calibration, shut: dict[str, float]) -> None:
        """shut: the actor's `shut_gaps`, from the curves of all frames."""
        patch, self._likeness = calibration.patch, calibration.likeness
        outlines, neutral = find_outlines(survey, patch), survey.face.neutral[patch.vertices]
        contacts = spans(outlines[LIPS], _CONTACTS)
        self._contact = Heights(self._likeness, contacts, (contacts @ neutral[:, 2]).clip(max=0), _SHUT_SPREAD, True)
        self._each: dict[str, Opening] = {}
        for name in (name for name in (*EYES, LIPS) if name in calibration.marks):
            middle, marks = spans(outlines[name], MIDDLE), calibration.marks[name]
            rest = float(np.mean(middle @ neutral[:, 2]))
            left = rest + (survey.face.keys[:, 3 * patch.vertices + 2] @ middle.T).toarray().mean(1).min(initial=0)
            least = min(rest, _ROUNDED) if name == LIPS else float(left if 0 < left < _BLINK * rest else 0)
            loop = marks.positions(neutral + self._likeness)
            self._each[name] = Opening(middle, rest, least, loop, marks.corner, shut.get(name))

    def wanted(self, curves: dict[str, Curve], view: View, doubt: float) -> Wanted:
        """doubt: a factor on how inexact the curves are."""
        terms, curves, shut = [self._contact], dict(curves), []
        scale = view.pixel_size / max(np.cos(view.turn[1]), _MOST_FORESHORTENED)
        for name, opening in self._each.items():
            if curve := curves.get(name):
                loop = view.project(opening.loop)[0]
                corner = left_corner(curve, loop[opening.corner] - loop[0])
                seen, neutral = scale * gap(curve.points, corner), scale * gap(loop, opening.corner)
                target = (opening.for_lips if name == LIPS else opening.for_lids)(seen, neutral)
                apart = max(target - opening.shut, 0)
                targets, spread = np.full(len(MIDDLE), target), doubt * (_SHUT_SPREAD + _OPEN_SPREAD * apart)
                terms.append(Heights(self._likeness, opening.spans, targets, spread, False))
                if name != LIPS:
                    curves[name] = _lowered(curve, corner, (seen - neutral - target + opening.rest) / scale)
                if apart < _NEARLY_SHUT:
                    shut.append(name)
        return Wanted(terms, curves, tuple(shut))


def _lowered(curve: Curve, corner: int, pixels: float) -> Curve:
    """Its upper edge, by so much in the middle."""
    along, down = chord_frame(curve.points, corner)
    shares = (4 * along * (1 - along)).clip(0) * (np.arange(len(along)) < corner)
    return replace(curve, points=curve.points + np.outer(pixels * shares, down))
