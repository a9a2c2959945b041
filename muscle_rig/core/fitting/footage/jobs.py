"""The long jobs of a fit to footage."""

from ...anatomy.morphs import Morphs
from ...anatomy.rig import Rig
from ...face.pose import Pose
from ...face.survey import Survey
from ...physics.derivatives.models import PlainKeys
from ...physics.derivatives.two_levels import fitting_model
from ...physics.settings import Settings
from ...progress import Progress, Steps
from ...threads import one_blas_thread
from ..controls import ControlMap, Controls, DerivativesAt, PoseAt
from .calibration import Calibration, calibrate
from .focal_length import estimate_zoom
from .frame import Frame
from .take import Fetch, Keep, Skip, fit_frames
from .tracking import Options, Tracker


def calibrate_plate(survey: Survey, pose: Pose, frame: Frame, place_head: bool) -> Steps[Calibration]:
    return (yield from calibrate(survey, survey.face.posed(pose), frame, place_head))


def estimate_lens(
    survey: Survey, frame: Frame, others: list[Frame], controls: Controls, pose: PoseAt, derivatives: DerivativesAt
) -> Steps[float]:
    posed = survey.face.posed(controls.pose)
    return (yield from estimate_zoom(survey, posed, frame, others, ControlMap(controls, pose, derivatives)))


def fit_plate(
    rig: Rig,
    morphs: Morphs | None,
    settings: Settings,
    calibration: Calibration,
    options: Options,
    frames: list[int],
    fetch: Fetch,
    pose: PoseAt,
    derivatives: DerivativesAt,
    keep: Keep,
    skip: Skip,
) -> Steps[int]:
    """morphs: None, to fit the plain keys."""
    yield Progress(0.0, "Starting the fit")
    model = (yield from fitting_model(rig, morphs, settings)) if morphs else PlainKeys(rig.survey.face)
    with one_blas_thread():
        tracker = Tracker(model, calibration, options)
        return (yield from fit_frames(tracker, frames, fetch, pose, derivatives, keep, skip))
