"""The long jobs of a fit to footage."""

from ...anatomy.morphs import Morphs
from ...derivatives.models import PlainKeys
from ...derivatives.two_levels import fitting_model
from ...face.survey import Survey
from ...physics.settings import Settings
from ...pose import Pose
from ...progress import Progress, Steps
from ...rig import Rig
from ..puppet import Controls, PoseAt, Puppet, SlopesAt
from .calibration import Calibration, calibrate
from .focal_length import estimate_zoom
from .frame import Frame
from .take import Fetch, Keep, Skip, fit_frames
from .tracking import Options, Tracker


def calibrate_plate(survey: Survey, pose: Pose, frame: Frame, place_head: bool) -> Steps[Calibration]:
    return (yield from calibrate(survey, survey.face.positions(pose.weights, pose.bones), frame, place_head))


def estimate_lens(
    survey: Survey, frame: Frame, others: list[Frame], controls: Controls, pose: PoseAt, slopes: SlopesAt
) -> Steps[float]:
    posed = survey.face.positions(controls.pose.weights, controls.pose.bones)
    return (yield from estimate_zoom(survey, posed, frame, others, Puppet(controls, pose, slopes)))


def fit_plate(
    rig: Rig,
    morphs: Morphs | None,
    settings: Settings,
    calibration: Calibration,
    options: Options,
    frames: list[int],
    fetch: Fetch,
    pose: PoseAt,
    slopes: SlopesAt,
    keep: Keep,
    skip: Skip,
) -> Steps[int]:
    """morphs: None, to fit the plain keys."""
    yield Progress(0.0, "Starting the fit")
    model = (yield from fitting_model(rig, morphs, settings)) if morphs else PlainKeys(rig.survey.face)
    return (yield from fit_frames(Tracker(model, calibration, options), frames, fetch, pose, slopes, keep, skip))
