"""Teeth and tongue go with the jaw, and eyes with the gaze, without changing their shape."""

import numpy as np

from ..arrays import Floats, Ints
from ..face.survey import Role, Survey
from ..geometry.alignment import best_rotations, similarity, transformed
from .target import Target

EYES = {".R": Role.RIGHT_EYE, ".L": Role.LEFT_EYE}


class RigidParts:
    def __init__(self, survey: Survey, target: Target, affine: Floats) -> None:
        """affine: (3, 4), from the source to the target."""
        self._rest, self._points, self._affine = survey.face.neutral, target.points, affine
        self._models = {role: np.flatnonzero(survey.roles == role) for role in Role}
        self._vertices = {role: np.flatnonzero(target.roles == role) for role in Role}

    def move(self, own: Floats, jaw: Floats, displacement: Floats) -> None:
        """Fill in the parts' rows of the target's displacement. own: the source's. jaw: (3, 4), its jaw's motion."""
        self._follow(np.r_[self._vertices[Role.LOWER_TEETH], self._vertices[Role.TONGUE]], jaw, displacement)
        for role in Role.UPPER_TEETH, *EYES.values():
            vertices, models = self._vertices[role], self._models[role]
            if len(vertices) and own[models].any():
                motion = rigid_motion(self._rest[models], self._rest[models] + own[models])
                if role == Role.UPPER_TEETH:
                    self._follow(vertices, motion, displacement)
                else:
                    centre, points = ball_centre(self._rest[models]), self._points[vertices]
                    shift = self._affine[:, :3] @ (transformed(motion, centre) - centre)
                    displacement[vertices] = (points - ball_centre(points)) @ (motion[:, :3] - np.eye(3)).T + shift

    def _follow(self, vertices: Ints, motion: Floats, displacement: Floats) -> None:
        """The rigid motion nearest to what the target's proportions make of the source's."""
        if len(vertices):
            points = self._points[vertices]
            models = (points - self._affine[:, 3]) @ np.linalg.inv(self._affine[:, :3]).T
            displacement[vertices] = (
                transformed(rigid_motion(points, transformed(self._affine, transformed(motion, models))), points)
                - points
            )


def ball_centre(points: Floats) -> Floats:
    """Of an eye's outer shell; the iris and lens lie within it."""
    middle, weights = points.mean(0), np.ones(len(points))
    for _ in range(6):
        rows = np.c_[2 * (points - middle), np.ones(len(points))] * weights[:, None]
        fit = np.linalg.lstsq(rows, np.square(points - middle).sum(1) * weights, rcond=1e-3)[0]
        radii = np.linalg.norm(points - middle - fit[:3], axis=1)
        weights = 1 / (1 + np.square((radii / np.median(radii) - 1) / 0.03))
    return middle + fit[:3]


def rigid_motion(rest: Floats, posed: Floats) -> Floats:
    """The one that fits best, (3, 4)."""
    rotation = best_rotations((posed - posed.mean(0)).T @ (rest - rest.mean(0)))
    return similarity(rotation, rest.mean(0), posed.mean(0))[:3]
