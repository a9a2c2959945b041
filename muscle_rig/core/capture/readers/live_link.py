"""Live Link Face's names for left and right, put right.

ARKit's values are those of the actor's mirror image, and Epic exchanges their sides to get the actor's own. The app's
header does so for all but the jaw's and the mouth's slide and the eyes' angles. Its earlier header did so for none.
"""

from itertools import pairwise

import numpy as np

from ..matching import find_column, spelling
from ..performance import ANGLES, LEFT_EYE, RIGHT_EYE
from ..sides import exchanged
from ..take import Take

_SLIDES = ("JawLeft", "JawRight", "MouthLeft", "MouthRight")
_EYE_ANGLES = (*ANGLES[LEFT_EYE], *ANGLES[RIGHT_EYE])
_CLEARLY = 10  # times closer; in real takes it is over 40
_NOISE = 1e-4  # radians


def with_actors_sides(take: Take) -> Take:
    """Other programs write the same columns under the right names. The app is known by its eyes and its order."""
    is_apps = _in_a_row(take, "JawRight", "JawLeft") and _in_a_row(take, "MouthRight", "MouthLeft")
    if is_apps and _in_a_row(take, "EyeWideRight", "EyeBlinkLeft"):
        return exchanged(take, take.names)
    own, other = _eye_misfits(take)
    if own > _CLEARLY * other:  # this outlasts a spreadsheet's new order
        wrong = _EYE_ANGLES + _SLIDES * (not _in_a_row(take, "JawLeft", "JawRight", "JawOpen"))
    else:
        wrong = (_EYE_ANGLES + _SLIDES) * (is_apps and other <= _CLEARLY * own)
    return exchanged(take, [name for name in take.names if spelling(name) in map(spelling, wrong)])


def _in_a_row(take: Take, *names: str) -> bool:
    neighbours = set(pairwise(map(spelling, take.names)))
    return neighbours.issuperset(pairwise(map(spelling, names)))


def _eye_misfits(take: Take) -> tuple[float, float]:
    """How far the left eye's yaw is from a multiple of its own weights, and from one of the right eye's."""
    names = ("LeftEyeYaw", "EyeLookInLeft", "EyeLookOutLeft", "EyeLookInRight", "EyeLookOutRight")
    columns = [column for name in names if (column := find_column(take.names, name)) is not None]
    if len(columns) < len(names) or not (abs(take.values[:, columns]) < np.pi).all():
        return 0, 0
    yaw, in_left, out_left, in_right, out_right = take.values[:, columns].T
    own, other = (
        float(np.linalg.norm(yaw - gaze * (gaze @ yaw) / max(gaze @ gaze, 1e-12))) + _NOISE
        for gaze in (in_left - out_left, out_right - in_right)
    )
    return own, other
