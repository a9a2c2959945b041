"""Simple eyeballs behind a face's lids, which look where its own do."""

import numpy as np

from ..arrays import Floats
from ..face.model import Part
from ..face.pose import Pose
from ..face.survey import Role, Survey
from ..geometry.alignment import best_rotations
from ..geometry.patches import tube_triangles
from ..geometry.surface import Surface
from .models import Substance, plain

_ROLES = {".R": Role.RIGHT_EYE, ".L": Role.LEFT_EYE}
_RADIUS = 0.5  # of the distance between the corners of the eye
_LID = 1.5  # mm thick
_FROM_GAZE = np.radians([0, 9, 16, 24, 35, 48, 62, 78, 96, 120, 150, 180])
_BANDS = [Substance.PUPIL, Substance.IRIS, Substance.IRIS, *[Substance.EYE_WHITE] * 8]  # between those angles
_AROUND = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_LEAST_VERTICES = 4  # of the face's own eye, to tell a turn by


class Eyeball:
    def __init__(self, survey: Survey, side: str) -> None:
        features = survey.features
        radius = _RADIUS * float(np.linalg.norm(features["eye_outer" + side] - features["eye_inner" + side]))
        self._centre = (features["lid_upper" + side] + features["lid_lower" + side]) / 2 + (0, radius + _LID, 0)
        sine, cosine = np.sin(_FROM_GAZE)[:, None], np.cos(_FROM_GAZE)[:, None]
        rings = np.stack(np.broadcast_arrays(sine * np.sin(_AROUND), -cosine, sine * np.cos(_AROUND)), axis=-1)
        points = self._centre + radius * rings.reshape(-1, 3)
        surface = Surface(points, tube_triangles(np.arange(len(points)).reshape(rings.shape[:2])))
        self.model = plain(surface, np.repeat(_BANDS, 2 * len(_AROUND)))
        self._own = Part(survey.face, np.flatnonzero(survey.roles == _ROLES[side]))

    def vertices(self, pose: Pose) -> Floats:
        rest, points = self._own.neutral, self.model.surface.vertices
        if len(rest) < _LEAST_VERTICES:
            return points
        turn = best_rotations(self._own.positions(pose).T @ (rest - rest.mean(axis=0)))
        return self._centre + (points - self._centre) @ turn.T
