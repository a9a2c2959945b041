"""The room inside a face's skin, as seen from the middle of the head."""

import numpy as np

from ..anatomy.tissue import skin_triangles
from ..arrays import Floats
from ..face.survey import Survey
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree

_HEAD = np.array([(-160, -120, -190), (160, 280, 220)])
_AXIS_Y, _AXIS_RISE = 62.0, 0.4  # rays leave an upright axis, fanned out to reach the crown and under the chin
_REACH = 250.0
_LEAST_SLANT = 0.35  # a cosine: the skin that a ray grazes says little about the depth


class Envelope:
    """Rays never cross, so what is pressed in along them cannot fold, and lips, lids and ears cannot mislead them."""

    def __init__(self, survey: Survey) -> None:
        triangles = skin_triangles(survey, *_HEAD)
        self.skin = Surface(survey.face.neutral, triangles[~survey.lining[triangles].all(axis=1)])
        self._normals = unit(self.skin.area_vectors())
        self._from_inside = TriangleTree(Surface(self.skin.vertices, self.skin.triangles[:, ::-1]))

    def excess(self, points: Floats, depths: Floats | float) -> Floats:
        """How far inward each point must go to lie at its depth, (P,). NaN under an opening, or beyond a mask."""
        hits = self._from_inside.cast(_origins(points), outward(points), _REACH, True)
        slants = np.einsum("pi,pi->p", self._normals[hits.triangles], outward(points)).clip(_LEAST_SLANT)
        excess = np.linalg.norm(points - _origins(points), axis=1) - hits.distances + depths / slants
        return np.where(hits.triangles < 0, np.nan, excess)

    def pressed(self, points: Floats, depths: Floats | float) -> Floats:
        """The points, none shallower than its depth."""
        return points - np.fmax(self.excess(points, depths), 0)[:, None] * outward(points)


def outward(points: Floats) -> Floats:
    return unit(points - _origins(points))


def _origins(points: Floats) -> Floats:
    return points * (0, 0, _AXIS_RISE) + (0, _AXIS_Y, 0)
