"""Which controls a plate can say anything about."""

import numpy as np

from ..core.derivatives.models import PosedKeys
from ..core.face.survey import Role
from ..core.fitting.plates.patch import find_patch
from ..core.fitting.puppet import Puppet
from .head_motion import Head
from .rigged import Rigged
from .scan_results import locked_controls
from .strings import Strings

_SEEN = 0.3  # mm


def fittable_strings(rigged: Rigged, head: Head | None) -> Strings:
    """Left to the artist: what is locked, the gaze, and what moves no visible skin, such as the tongue."""
    strings, survey = Strings(rigged, locked_controls(rigged.face)), rigged.built.rig.survey
    with strings.borrowed():
        controls = strings.read()
        slopes = Puppet(controls, strings.pose, strings.slopes).slopes(controls.values)
    motions = np.linalg.norm(PosedKeys(survey.face, controls.pose).jacobian(slopes), axis=2)
    of_skin = motions[:, find_patch(survey).vertices].max(1)
    of_eyes = motions[:, np.isin(survey.roles, (Role.LEFT_EYE, Role.RIGHT_EYE))].max(1, initial=0)
    unseen = {
        control.name
        for control, skin, eyes in zip(strings.controls, of_skin, of_eyes)
        if skin < max(_SEEN, eyes) or (head and head.owns(control.channels[0]))
    }
    return Strings(rigged, unseen | locked_controls(rigged.face))
