"""Estimating the lens: the one under which the calibrated face best explains the frames where the head is turned."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...errors import RigError
from ...face.survey import Survey
from ...footage.curves import Curve
from ...physics.derivatives.models import PlainKeys
from ...progress import Progress, Steps, finish
from ..controls import ControlMap
from .calibration import calibrate
from .frame import Frame
from .tracking import Options, Tracker
from .view import HEAD_SPANS, PIVOT

# Perspective goes with the inverse of the face's distance, so these are even steps: from 4 m to 20 cm.
_NEARNESSES = np.linspace(1 / 4000, 1 / 200, 7)
_LEAST_TURN = np.radians(8)


def turned_frames(curves: dict[int, dict[str, Curve]]) -> list[int]:
    """Those in which the head seems turned furthest each way: there the lips are off the middle of the eyes."""
    sideways = {}
    for frame, own in curves.items():
        if {"eye.R", "eye.L", "lips_outer"} <= own.keys():
            right, left, lips = (own[name].points.mean(0) for name in ("eye.R", "eye.L", "lips_outer"))
            sideways[frame] = (lips - (right + left) / 2) @ (left - right) / (np.square(left - right).sum() + 1e-9)
    ordered = sorted(sideways, key=sideways.__getitem__)
    return sorted({ordered[int(share * (len(ordered) - 1))] for share in (0, 0.1, 0.9, 1) if ordered})


def zoomed(frame: Frame, factor: float) -> Frame:
    return replace(frame, view=replace(frame.view, intrinsics=frame.view.intrinsics * (factor, factor, 1)))


def estimate_zoom(
    survey: Survey, posed: Floats, frame: Frame, others: list[Frame], control_map: ControlMap
) -> Steps[float]:
    """The factor on the camera's focal length. frame, posed: as for `calibrate`."""
    distance = (finish(calibrate(survey, posed, frame, True)).view.head @ np.r_[PIVOT, 1])[2]
    errors, turn = [], 0.0
    for done, nearness in enumerate(_NEARNESSES):
        yield Progress(done / len(_NEARNESSES), f"Trying lens {done + 1} of {len(_NEARNESSES)}")
        factor = 1 / (nearness * distance)
        calibration = finish(calibrate(survey, posed, zoomed(frame, factor), True))
        fits = [
            Tracker(PlainKeys(survey.face), calibration, Options("SOLVE", True)).fit(zoomed(other, factor), control_map)
            for other in others
        ]
        errors.append(sum(fit.errors.shading**2 for fit in fits))
        steps = (calibration.view.step_to(fit.head) * HEAD_SPANS for fit in fits)
        turn = max([turn, *(float(np.hypot(step[0], step[2])) for step in steps)])
        if turn < _LEAST_TURN:
            raise RigError("The head hardly turns in the scene's frames, so they do not show the lens. Set it by hand.")
    around = np.clip(np.argmin(errors), 1, len(errors) - 2) + np.array([-1, 0, 1])
    finer = np.linspace(_NEARNESSES[around[0]], _NEARNESSES[around[2]], 41)
    parabola = np.polynomial.Polynomial.fit(_NEARNESSES[around], np.take(errors, around), 2)
    return float(1 / (finer[parabola(finer).argmin()] * distance))
