"""From a displacement of the source to one of the target."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Sparse
from ..face.feature_points import NAMES, SIDES
from ..geometry.alignment import transformed
from ..geometry.warp import Warp, radial_warp
from ..registration.jaw_fitting import fit_key_motions
from .closing import Lids, Lips
from .counterparts import hair_counterparts, skin_counterparts
from .eyeball import Eyeball
from .matching import Match
from .rigid_parts import EYES, RigidParts
from .rims import MOUTH
from .source import Source

_APART = 4.0  # mm


class Carrier:
    def __init__(self, source: Source, match: Match, deformations: Sparse) -> None:
        """deformations: all that will be carried, (K, 3 V), canonical."""
        target = match.target
        self._neutral, self._head = source.skin.points, np.unique(source.triangles)
        survey, features = source.survey, target.features * target.stretch
        self._warp = feature_warp(survey.features.positions, features)
        self._warped = self._warp(self._neutral[self._head])
        self._affine = np.linalg.lstsq(np.c_[survey.features.positions, np.ones(len(NAMES))], features, rcond=None)[0].T
        deformed = replace(survey.face, keys=deformations, key_names=("",) * deformations.shape[0])
        motions = fit_key_motions(deformed, survey.roles, survey.lining, survey.features, survey.jaw.centre)
        self._jaw = replace(survey.jaw, key_motions=motions)
        self._skin, self._hair = skin_counterparts(source, match.fitted, target), hair_counterparts(target)
        self._parts = RigidParts(survey, target, self._affine)
        self._closures: list[Lips | Lids] = [
            Lips(source.rims[name], rim, match.fitted, target.points, self._warp)
            if name == MOUTH
            else Lids(source.rims[name], rim, target.points)
            for name, rim in target.rims.items()
            if name in source.rims
        ]
        self._eyeballs = [
            Eyeball(target, target.rims[side], np.flatnonzero(target.roles == role))
            for side, role in EYES.items()
            if side in target.rims and (target.roles == role).any()
        ]

    def __call__(self, index: int, own: Floats) -> Floats:
        """own: the deformation of this index, perhaps limited; (V, 3). The result is in the target's proportions."""
        jaw = self._jaw.keyed(np.arange(len(self._jaw.key_motions)) == index)
        displacement = self._skin(self._stretched(own, jaw))
        for closure in self._closures:
            displacement += closure.correction(own, displacement)
        for eyeball in self._eyeballs:
            eyeball.lift_lids(displacement)
        displacement += self._hair(displacement)
        self._parts.move(own, jaw, displacement)
        return displacement

    def _stretched(self, own: Floats, jaw: Floats) -> Floats:
        """G(Q + d) - G(Q), but for the jaw's share of d: a lip that drops must not take on the shape of the chin."""
        moving = own[self._head].any(1)
        vertices, stretched = self._head[moving], np.zeros_like(own)
        if len(vertices):
            rest = self._neutral[vertices]
            swing = self._jaw.skin_weights[vertices, None] * (transformed(jaw, rest) - rest)
            stretched[vertices] = self._warp(rest + own[vertices] - swing) - self._warped[moving]
            stretched[vertices] += swing @ self._affine[:, :3].T
        return stretched


def feature_warp(sources: Floats, targets: Floats) -> Warp:
    """The warp over the feature points, (28, 3). Lips or lids that nearly touch on either face count as one point."""
    points, kept = np.c_[sources, targets], np.ones(len(NAMES), bool)
    for pair in ("upper_lip_inner", "lower_lip_inner"), *(("lid_upper" + side, "lid_lower" + side) for side in SIDES):
        upper, lower = map(NAMES.index, pair)
        if np.abs(points[upper] - points[lower])[2::3].min() < _APART:
            points[upper], kept[lower] = (points[upper] + points[lower]) / 2, False
    return radial_warp(points[kept, :3], points[kept, 3:])
