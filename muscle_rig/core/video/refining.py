"""Refine: the paper's fit to the shading, through the simulation, with the capture in place of its first guess."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..errors import RigError
from ..face.survey import Survey
from ..fitting.controls import ControlMap, Controls, DerivativesAt, PoseAt
from ..fitting.footage.calibration import Calibration, calibrate, with_head_fitted
from ..fitting.footage.curve_term import CurveTerm
from ..fitting.footage.estimate import State, Term
from ..fitting.footage.frame import Frame
from ..fitting.footage.gaps import EYES, LIPS, MIDDLE
from ..fitting.footage.openings import Heights
from ..fitting.footage.outlines import find_outlines, spans
from ..fitting.footage.priors import FewChanges, Near
from ..fitting.footage.tracking import Errors, Fitted, Options, Tracker
from ..fitting.footage.view import View
from ..footage.curves import Curve
from ..footage.landmark_model import LandmarkModel
from ..footage.landmarks import FEATURES, LOOPS
from ..footage.picture import Picture
from ..physics.derivatives.models import FaceModel
from ..physics.derivatives.two_levels import fitting_model
from ..physics.settings import Settings
from ..progress import Progress, Steps, within
from ..threads import one_blas_thread
from .capturing import Job
from .following import observations
from .movie import Still
from .steadying import EYES_APART

_PIXEL = 1.0  # mm at the face: the shading needs no finer
_DISTANCE = 600.0  # mm, between a selfie and a tripod. No file says which, and the likeness takes up the difference
_CURVE_SPREAD = 1.5  # mm: the capture has used the curves already
_CHANGE = 6.0  # so that what the render gets wrong of a real face is not spread over every key
_CAPTURED = 0.35  # of a span: how far the captured controls are expected to be off
_HEAD_SPREADS = np.array([1, 1, 3, 15, 1.5, 15])
_GAP_SPREAD, _OPEN_SPREAD, _SHUT = 0.1, 0.05, 1.0  # mm; a share of the gap; mm more than at rest
_UNLIKE = 0.25  # of the face's brightness: the shading of a frame that differs more says nothing


class Refiner(Tracker):
    def __init__(self, model: FaceModel, calibration: Calibration, survey: Survey) -> None:
        super().__init__(model, calibration, Options("SOLVE", shading=True))
        self._face, outlines = survey.face, find_outlines(survey, calibration.patch)
        self._spans = {name: spans(outlines[name], MIDDLE) for name in (*EYES, LIPS)}
        self._head = calibration.view.head

    def fit(self, frame: Frame, control_map: ControlMap) -> Fitted:
        """The lids and the lips stay as far apart as they were captured, but now in the simulated face."""
        calibration, controls = self._calibration, control_map.controls
        amounts, heights = (
            controls.amounts(controls.values),
            self._face.posed(controls.pose)[calibration.patch.vertices, 2],
        )
        skin = self._linear_skin(control_map, amounts, self._posed(control_map, amounts), False)
        curve_term = CurveTerm(calibration.marks, frame.curves, _CURVE_SPREAD)
        view = with_head_fitted(replace(frame.view, head=self._head), curve_term, skin.positions, _HEAD_SPREADS)
        self._check_in_picture(state := State(skin, amounts, view), frame)

        terms: list[Term] = [
            curve_term,
            Near(amounts, view.head, _CAPTURED, _HEAD_SPREADS),
            FewChanges(amounts, _CHANGE),
        ]
        for own in self._spans.values():
            gaps = own @ heights
            terms.append(
                Heights(calibration.likeness, own, gaps, _GAP_SPREAD + _OPEN_SPREAD * max(gaps.mean(), 0), False)
            )
        state = self._finished(state, frame, control_map, terms)
        if (mismatch := self._mismatch(state, frame, True)) > _UNLIKE:
            raise RigError(f"The light on frame {frame.number} is too unlike that on the neutral frame.")
        self._head, rest = state.view.head, self._face.neutral[calibration.patch.vertices, 2]
        shut = (LIPS,) * bool(np.mean(self._spans[LIPS] @ (heights - rest)) < _SHUT)
        errors = Errors(max(curve_term.distances(state.positions, state.view).values()), mismatch)
        return Fitted(controls.rest + state.amounts * controls.spans, self._head, errors, state.skin.converged, shut)


def refine(
    rig: Rig,
    morphs: Morphs,
    settings: Settings,
    job: Job,
    times: dict[int, float],
    restful: tuple[int, float],
    fetch: Callable[[int], Controls],
    pose: PoseAt,
    derivatives: DerivativesAt,
    keep: Callable[[int, Fitted], None],
) -> Steps[int]:
    """times: in the video, of the ascending frames to fit. restful: the neutral one, and its time.

    A frame that cannot be fitted is not kept. Returns how many were.
    """
    yield Progress(0.0, "Finding the neutral frame")
    landmarks, survey, count = LandmarkModel(Path(job.model)), rig.survey, 0
    [(still, points)] = _marked(job, landmarks, [restful[1]])
    if points is None:
        raise RigError(f'"{Path(job.video).name}" has changed since it was captured. Capture it again.')
    millimetre = math.dist(points[FEATURES["eye_outer.L"]], points[FEATURES["eye_outer.R"]]) / EYES_APART
    longest = round(still.size.max() / max(millimetre * _PIXEL, 1))
    neutral = _frame(restful[0], still, points, longest, millimetre * _DISTANCE)
    calibration = yield from within(
        0, 0.02, calibrate(survey, survey.face.posed(fetch(restful[0]).pose), neutral, True)
    )
    model = yield from within(0.02, 0.05, fitting_model(rig, morphs, settings))
    refiner = Refiner(model, calibration, survey)
    with one_blas_thread():
        for done, (number, (still, points)) in enumerate(zip(times, _marked(job, landmarks, list(times.values())))):
            yield Progress(0.05 + 0.95 * done / len(times), f"Refining frame {number}")
            if points is not None:
                frame = _frame(number, still, points, longest, millimetre * _DISTANCE)
                with suppress(RigError):
                    keep(number, refiner.fit(frame, ControlMap(fetch(number), pose, derivatives)))
                    count += 1
    return count


def _marked(job: Job, model: LandmarkModel, times: list[float]) -> Iterator[tuple[Still, Floats | None]]:
    with job.open() as movie:
        for still, seen in observations(movie.stills_at(times), model):
            yield still, None if seen is None else seen["points"][:, :2].astype(float)


def _frame(number: int, still: Still, points: Floats, longest: int, focal: float) -> Frame:
    """longest: the pixels along the picture. focal: in the video's pixels."""
    encoded, step = still.whole(longest)
    linear = np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4).astype(np.float32)
    intrinsics = np.array([[focal, 0, still.size[0] / 2], [0, focal, still.size[1] / 2], [0, 0, step]]) / step
    curves = {name: Curve(points[loop] / step) for name, loop in LOOPS.items()}
    return Frame(
        number, Picture(linear, np.ones(linear.shape[:2], bool)), curves, View(intrinsics, np.eye(4), np.eye(3))
    )
