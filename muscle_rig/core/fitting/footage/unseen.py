"""Which controls one camera, in front of the face, cannot judge. A fit would use them to explain its own errors."""

import numpy as np

from ...arrays import Bools, Floats
from ...face.survey import Role, Survey
from ...geometry.surface import normal_sums, unit
from .gaps import EYES
from .outlines import Outline, find_outlines
from .patch import Patch, find_patch

_SEEN = 0.3  # mm
_CENTRED = 0.5  # a control belongs to the lids if they move by this share of the most that any skin does
_TOGETHER = 0.2  # lids that follow the gaze both go its way, one by at least this share of the other's motion
_CLOSING = 0.75  # of the eye's gap: whatever closes more is a blink
_TILT = 10.0  # mm across the picture that show as plainly as a radian of tilt
_LEAST_SHOWN = 0.15  # of the squared motion in depth. Jaws have half as much, cheeks twice
_SMALL = 0.1  # of a span


def unseen(survey: Survey, motions: Floats) -> Bools:
    """motions: of the surveyed face, for a whole span of each control, (C, V, 3). Returns (C,)."""
    patch = find_patch(survey)
    outlines, skin = find_outlines(survey, patch), motions[:, patch.vertices]
    most = np.linalg.norm(skin, axis=2).max(1)
    of_eyes = np.linalg.norm(motions[:, np.isin(survey.roles, (Role.LEFT_EYE, Role.RIGHT_EYE))], axis=2)
    is_unseen = most < np.maximum(_SEEN, of_eyes.max(1, initial=0))

    # Many rigs turn the eyeballs by other means, and their gaze keys only drag the lids along.
    for name in EYES:
        rims, [at_rest] = _rims(outlines[name], skin), _rims(outlines[name], survey.face.neutral[None, patch.vertices])
        upper, lower = rims.mean(2).swapaxes(0, 1)
        together = (upper * lower).sum(1) > _TOGETHER * np.maximum(np.square(upper).sum(1), np.square(lower).sum(1))
        is_blink = (lower - upper)[:, 2] > _CLOSING * (at_rest[0] - at_rest[1])[:, 2].mean()
        is_of_lids = np.linalg.norm(rims, axis=3).max((1, 2)) > _CENTRED * most
        is_unseen |= is_of_lids & together & ~is_blink
    return is_unseen | _are_in_depth(survey.face.neutral[patch.vertices], patch, skin)


def _are_in_depth(neutral: Floats, patch: Patch, motions: Floats) -> Bools:
    """A jutting jaw comes nearer, and that is all. Puffed cheeks and a pout also tilt the skin, which shades it."""
    sums, found = normal_sums(neutral, patch.triangles), []
    areas, normals = patch.trust * (-sums[:, 1]).clip(0), unit(sums)
    for motion in motions:
        tilts = (unit(normal_sums(neutral + _SMALL * motion, patch.triangles)) - normals) / _SMALL
        shown = np.square(motion[:, ::2]).sum(1) + np.square(_TILT * tilts).sum(1)
        found.append(areas @ shown < _LEAST_SHOWN * (areas @ np.square(motion[:, 1])))
    return np.array(found, bool)


def _rims(outline: Outline, skins: Floats) -> Floats:
    """From (C, N, 3) to the upper and lower edge, (C, 2, S, 3)."""
    return np.array([[edge.line @ skin for edge in outline] for skin in skins])
