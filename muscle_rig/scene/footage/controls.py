"""Which controls a plate can say anything about."""

import numpy as np

from ...core.face.survey import Role
from ...core.fitting.controls import ControlMap
from ...core.fitting.footage.patch import find_patch
from ...core.physics.derivatives.models import PosedKeys
from ..controls.control_rig import ControlRig
from ..controls.head_motion import Head
from ..rig.rigged import Rigged
from ..scan.results import locked_controls

_SEEN = 0.3  # mm


def fittable_controls(rigged: Rigged, head: Head | None) -> ControlRig:
    """Left to the artist: what is locked, the gaze, and what moves no visible skin, such as the tongue."""
    control_rig, survey = ControlRig(rigged, locked_controls(rigged.face)), rigged.built.rig.survey
    with control_rig.borrowed():
        controls = control_rig.read()
        derivatives = ControlMap(controls, control_rig.pose, control_rig.derivatives).derivatives(controls.values)
    motions = np.linalg.norm(PosedKeys(survey.face, controls.pose).jacobian(derivatives), axis=2)
    of_skin = motions[:, find_patch(survey).vertices].max(1)
    of_eyes = motions[:, np.isin(survey.roles, (Role.LEFT_EYE, Role.RIGHT_EYE))].max(1, initial=0)
    unseen = {
        control.name
        for control, skin, eyes in zip(control_rig.controls, of_skin, of_eyes)
        if skin < max(_SEEN, eyes) or (head and head.owns(control.channels[0]))
    }
    return ControlRig(rigged, unseen | locked_controls(rigged.face))
