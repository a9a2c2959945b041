"""Teeth and tongue go with the jaw, and eyes with the gaze, without changing their shape."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Floats, Sparse
from ..face.jaw_fitting import fit_key_motions
from ..face.survey import Role, Survey
from ..geometry.alignment import best_rotations
from ..geometry.warp import Warp
from .target import Target

EYES = {".R": Role.RIGHT_EYE, ".L": Role.LEFT_EYE}


class RigidParts:
    def __init__(self, survey: Survey, deformations: Sparse, target: Target, warp: Warp) -> None:
        """deformations: the source's, (K, 3 V)."""
        self._survey, self._warp, self._points = survey, warp, target.points
        self._vertices = {role: np.flatnonzero(target.roles == role) for role in Role}
        deformed = replace(survey.face, keys=deformations, key_names=("",) * deformations.shape[0])
        self._jaw = fit_key_motions(deformed, survey.roles, survey.lining, survey.features, survey.jaw.centre)

    def move(self, index: int, own: Floats, displacement: Floats) -> None:
        """Fill in the parts' rows of the target's displacement. own: the source's in the deformation of this index."""
        jaw = np.r_[self._vertices[Role.LOWER_TEETH], self._vertices[Role.TONGUE]]
        turn, centre = Rotation.from_rotvec(self._jaw[index, :3]).as_matrix(), self._survey.jaw.centre
        displacement[jaw] = self._with_bone(self._points[jaw], turn, centre, self._jaw[index, 3:])
        for role in Role.UPPER_TEETH, *EYES.values():
            vertices, models = self._vertices[role], np.flatnonzero(self._survey.roles == role)
            if len(vertices) and own[models].any():
                rest, points = self._survey.face.neutral[models], self._points[vertices]
                centre = rest.mean(0) if role == Role.UPPER_TEETH else ball_centre(rest)
                turn, shift = _rigid_motion(rest, own[models], centre)
                if role == Role.UPPER_TEETH:
                    displacement[vertices] = self._with_bone(points, turn, centre, shift)
                else:
                    displacement[vertices] = (points - ball_centre(points)) @ (turn - np.eye(3)).T + shift

    def _with_bone(self, points: Floats, turn: Floats, centre: Floats, shift: Floats) -> Floats:
        """The rigid motion nearest to what the warp makes of a bone's, about its centre."""
        arms = 15 * np.r_[np.eye(3), -np.eye(3)]
        rest = self._warp(centre + arms)
        turn, shift = _rigid_motion(rest, self._warp(centre + shift + arms @ turn.T) - rest, rest.mean(0))
        return (points - rest.mean(0)) @ (turn - np.eye(3)).T + shift


def ball_centre(points: Floats) -> Floats:
    """Of an eye's outer shell; the iris and lens lie within it."""
    middle, weights = points.mean(0), np.ones(len(points))
    for _ in range(6):
        rows = np.c_[2 * (points - middle), np.ones(len(points))] * weights[:, None]
        fit = np.linalg.lstsq(rows, np.square(points - middle).sum(1) * weights, rcond=1e-3)[0]
        radii = np.linalg.norm(points - middle - fit[:3], axis=1)
        weights = 1 / (1 + np.square((radii / np.median(radii) - 1) / 0.03))
    return middle + fit[:3]


def _rigid_motion(rest: Floats, moves: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """The best rotation, and with it the displacement of the centre."""
    arms, shift = rest - rest.mean(0), moves.mean(0)
    turn = best_rotations((arms + moves - shift).T @ arms)
    return turn, shift + (turn - np.eye(3)) @ (centre - rest.mean(0))
