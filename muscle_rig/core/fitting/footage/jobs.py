"""The long jobs of a fit to footage."""

from ...anatomy.morphs import Morphs
from ...anatomy.rig import Rig
from ...arrays import Floats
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
from .openings import Openings
from .take import Fetch, Keep, Skip, fit_frames
from .tracking import Options, Tracker


def calibrate_plate(survey: Survey, posed: Floats, frame: Frame, place_head: bool) -> Steps[Calibration]:
    return (yield from calibrate(survey, posed, frame, place_head))


def estimate_lens(
    survey: Survey,
    posed: Floats,
    frame: Frame,
    others: list[Frame],
    controls: Controls,
    pose: PoseAt,
    derivatives: DerivativesAt,
) -> Steps[float]:
    return (yield from estimate_zoom(survey, posed, frame, others, ControlMap(controls, pose, derivatives)))


def fit_plate(
    rig: Rig,
    morphs: Morphs | None,
    settings: Settings,
    calibration: Calibration,
    shut: dict[str, float],
    options: Options,
    frames: list[int],
    fetch: Fetch,
    pose: PoseAt,
    derivatives: DerivativesAt,
    keep: Keep,
    skip: Skip,
) -> Steps[int]:
    """morphs: None, to fit the plain keys. shut: as for `Openings`."""
    yield Progress(0.0, "Starting the fit")
    model = (yield from fitting_model(rig, morphs, settings)) if morphs else PlainKeys(rig.survey.face)
    with one_blas_thread():
        tracker = Tracker(model, calibration, options, Openings(rig.survey, calibration, shut))
        return (yield from fit_frames(tracker, frames, fetch, pose, derivatives, keep, skip))
