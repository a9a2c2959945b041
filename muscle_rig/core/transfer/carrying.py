"""From a displacement of the source to one of the target."""

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Sparse
from ..face.feature_points import NAMES
from ..face.locating import SIDES
from ..geometry.warp import Warp, radial_warp
from .closing import Closure
from .counterparts import hair_counterparts, skin_counterparts
from .eyelids import Eyelids
from .matching import Match
from .rigid_parts import EYES, RigidParts
from .source import Source

_APART = 4.0  # mm


class Carrier:
    def __init__(self, source: Source, match: Match, deformations: Sparse) -> None:
        """deformations: all that will be carried, (K, 3 V), canonical."""
        target = match.target
        self._neutral, self._head = source.skin.points, np.unique(source.triangles)
        self._warp = feature_warp(source.survey.features.positions, target.features * target.stretch)
        self._warped = self._warp(self._neutral[self._head])
        self._skin, self._hair = skin_counterparts(source, match.fitted, target), hair_counterparts(target)
        self._parts = RigidParts(source.survey, deformations, target, self._warp)
        self._closures = [
            Closure(name, source.rims[name], rim, target.points, self._warp)
            for name, rim in target.rims.items()
            if name in source.rims
        ]
        self._lids = [
            Eyelids(target, target.rims[side], np.flatnonzero(target.roles == role))
            for side, role in EYES.items()
            if side in target.rims and (target.roles == role).any()
        ]

    def __call__(self, index: int, own: Floats) -> Floats:
        """own: the deformation of this index, perhaps limited; (V, 3). The result is in the target's proportions."""
        moving = own[self._head].any(1)
        vertices, warped = self._head[moving], np.zeros_like(own)
        if len(vertices):
            warped[vertices] = self._warp(self._neutral[vertices] + own[vertices]) - self._warped[moving]
        displacement = self._skin(warped)
        for closure in self._closures:
            displacement += closure.correction(own, displacement)
        for lids in self._lids:
            lids.lift(displacement)
        displacement += self._hair(displacement)
        self._parts.move(index, own, displacement)
        return displacement


def feature_warp(sources: Floats, targets: Floats) -> Warp:
    """The warp over the feature points, (28, 3). Lips or lids that nearly touch on either face count as one point."""
    points, kept = np.c_[sources, targets], np.ones(len(NAMES), bool)
    for pair in ("upper_lip_inner", "lower_lip_inner"), *(("lid_upper" + side, "lid_lower" + side) for side in SIDES):
        upper, lower = map(NAMES.index, pair)
        if np.abs(points[upper] - points[lower])[2::3].min() < _APART:
            points[upper], kept[lower] = (points[upper] + points[lower]) / 2, False
    return radial_warp(points[kept, :3], points[kept, 3:])
