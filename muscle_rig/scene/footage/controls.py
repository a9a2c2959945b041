"""Which controls a plate can say anything about."""

from ...core.fitting.controls import ControlMap
from ...core.fitting.footage.unseen import unseen
from ...core.physics.derivatives.models import PosedKeys
from ..controls.control_rig import ControlRig
from ..controls.head_motion import Head
from ..rig.rigged import Rigged
from ..scan.results import locked_controls


def fittable_controls(rigged: Rigged, head: Head | None) -> ControlRig:
    """Left to the artist: what is locked, the gaze, and what one view hardly shows, such as tongue and jutting jaw."""
    control_rig, survey = ControlRig(rigged, locked_controls(rigged.face)), rigged.built.rig.survey
    with control_rig.borrowed():
        controls = control_rig.read()
        derivatives = ControlMap(controls, control_rig.pose, control_rig.derivatives).derivatives(controls.values)
    are_unseen = unseen(survey, PosedKeys(survey.face, controls.pose).jacobian(derivatives))
    left_out = {
        control.name
        for control, is_unseen in zip(control_rig.controls, are_unseen)
        if is_unseen or (head and head.owns(control.channels[0]))
    }
    return ControlRig(rigged, left_out | locked_controls(rigged.face))
