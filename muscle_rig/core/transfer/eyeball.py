"""Lids slide over the target's own eyeball, which may be rounder or stand further out than the source's."""

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from ..face.survey import Role
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from .rigid_parts import ball_centre
from .rims import Rim
from .target import Target

_CLEARANCE = 0.7  # mm between the outside of a lid and the eye, unless there is less at rest
_SPREAD = 3.5  # mm: how far a push takes the skin along, the lid's inner side with it
_MOST_PUSHES = 200


class Eyeball:
    def __init__(self, target: Target, rim: Rim, eye: Ints) -> None:
        """eye: its vertices."""
        points, triangles = target.points, target.skin.face.triangles
        self._centre = ball_centre(points[eye])
        self._tree = TriangleTree(Surface(points, triangles[np.isin(triangles, eye).all(1)]))
        self._reach = 2 * float(np.linalg.norm(points[eye] - self._centre, axis=1).max())
        self._lids = np.flatnonzero((target.roles == Role.SKIN) & (rim.distances.min(0) < 0.6 * rim.width))
        self._rest = points[self._lids]
        clearances = self._clearances(self._rest)
        self._least = np.where(target.lining[self._lids] | (clearances < 0), -np.inf, clearances.clip(max=_CLEARANCE))

    def lift_lids(self, displacement: Floats) -> None:
        """Raise whatever the displacement, (V, 3), sinks into the eye."""
        moves = displacement[self._lids]
        posed = self._rest + moves
        depths = self._least - self._clearances(posed)
        sunk = np.flatnonzero(depths > 1e-3)
        if len(sunk):
            sunk = sunk[:: len(sunk) // _MOST_PUSHES + 1]
            pushes = (depths[sunk] * np.exp(-cdist(posed, posed[sunk], "sqeuclidean") / _SPREAD**2)).max(1)
            displacement[self._lids] += np.minimum(pushes, np.linalg.norm(moves, axis=1))[:, None] * unit(
                posed - self._centre
            )

    def _clearances(self, points: Floats) -> Floats:
        outward = unit(points - self._centre)
        hits = self._tree.cast(self._centre + self._reach * outward, -outward, self._reach, False)
        return np.linalg.norm(points - self._centre, axis=1) - (self._reach - hits.distances)
