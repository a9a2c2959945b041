"""A head as another character meets it: its surface, and how much flesh it has to give."""

import numpy as np
from scipy.spatial import KDTree

from ...anatomy.rig import Rig
from ...arrays import Floats
from ...face.model import Part
from ...face.pose import Neighbour, Pose
from ...face.survey import Role
from ...geometry.alignment import transformed
from ...geometry.samples import sample_surface
from ...geometry.smoothing import limit_surface
from ...geometry.surface import Surface

CENTRE = np.array([0.0, 65.0, -40.0])
RADIUS = 220.0  # mm about the point between the eyes: the rest is the body
LEEWAY = 6.0  # mm by which the flesh may leave the plain keys of itself
_SPACING = 4.0  # mm
_MOST_GIVE = 15.0  # mm


class Head:
    def __init__(self, rig: Rig, subdivided: bool) -> None:
        survey, neutral = rig.survey, rig.survey.face.neutral
        carried = np.zeros(len(neutral))
        carried[rig.moved] = rig.flesh.embedding @ (~rig.flesh.is_border).astype(float)
        above_neck = neutral[:, 2] > survey.features["chin"][2]  # the rig does not know the neck's bones
        is_head = (carried > 0) | (above_neck & (np.linalg.norm(neutral, axis=1) < RADIUS))
        is_head &= ~np.isin(survey.roles, (Role.HAIR, Role.OTHER))
        vertices, corners = np.unique(survey.face.triangles[is_head[survey.face.triangles].all(1)], return_inverse=True)
        self._part, self._triangles = Part(survey.face, vertices), corners.reshape(-1, 3)
        rest = Surface(self._part.neutral, self._triangles)
        self._limit = limit_surface(rest) if subdivided else None
        bone = np.vstack([sample_surface(own.surface, _SPACING / 2).points for own in (rig.cranium, rig.jaw)])
        self._give = carried[vertices].clip(0, 1) * KDTree(bone).query(rest.vertices)[0].clip(max=_MOST_GIVE)
        soft = sample_surface(Surface(rest.vertices, self._triangles[self._give[self._triangles].any(1)]), _SPACING)
        self._soft = soft.blend[np.unique(np.floor(soft.points / _SPACING), axis=0, return_index=True)[1]]

    def posed(self, pose: Pose, frame: Floats) -> Neighbour:
        """frame: from its own canonical frame to that in which it is wanted, (4, 4)."""
        points = self._part.positions(pose)
        points = transformed(frame, points if self._limit is None else self._limit @ points)
        return Neighbour(Surface(points, self._triangles), self._give * scale_of(frame), frame)

    def is_near(self, pose: Pose, other: Surface) -> bool:
        """Whether its flesh could touch the other."""
        corners = other.vertices[other.triangles.T]
        low, high = corners.min(axis=0), corners.max(axis=0)
        return self.reaches(pose, (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2)

    def reaches(self, pose: Pose, centres: Floats, radii: Floats) -> bool:
        """Whether its flesh could touch any of these balls."""
        own, reaches = self._soft @ self._part.positions(pose), radii + LEEWAY + _SPACING / 2
        within = np.linalg.norm(centres - centres.clip(own.min(axis=0), own.max(axis=0)), axis=1) < reaches
        if not within.any():
            return False
        distances = KDTree(own).query(centres[within], distance_upper_bound=reaches[within].max())[0]
        return bool((distances < reaches[within]).any())


def scale_of(frame: Floats) -> float:
    return float(np.cbrt(abs(np.linalg.det(frame[:3, :3]))))
