"""A job, so that the smaller blocks reach a worker."""

from unittest.mock import patch

from muscle_rig.core.face.survey import Survey
from muscle_rig.core.progress import Steps
from muscle_rig.core.video import capturing
from muscle_rig.core.video.retiming import Performance


def capture(
    job: capturing.Job, survey: Survey, limits: dict[str, tuple[float, float]], strength: float, fps: float
) -> Steps[Performance]:
    with patch.multiple(capturing, _BLOCK=20, _OVERLAP=30):
        return (yield from capturing.capture(job, survey, limits, strength, fps))
