"""The rig's own eyes and lips, as the places on the skin where the points of roto curves may be bound."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Floats, Sparse
from ...errors import RigError
from ...face.feature_points import NAMES
from ...face.survey import Survey
from ...geometry.parallel_rays import first_hits
from ...geometry.surface import Surface
from .patch import Patch

_COLUMNS = 81
_RISES = np.arange(0, 25, 0.1)  # mm: the search for a rim, from the middle of an opening
_DEEPEST = 15.0  # mm behind the feature points: skin further back is seen through the opening
_INSET = 3  # columns: a corner's feature point lies deep in its slit, beyond where the opening is seen to end
_THICKNESSES = (1.0, *np.linspace(0.6, 1.4, 20))  # of the lips, where a curve may take their edge to be


class Edge(NamedTuple):
    """Both are matrices on the patch's vertices."""

    line: Sparse  # (S, N): from the corner on the character's right to the other
    band: Sparse  # the line and what lies about it


Outline = tuple[Edge, Edge]  # upper and lower


def find_outlines(survey: Survey, patch: Patch) -> dict[str, Outline]:
    front, outlines = _Front(survey, patch), {}
    for side, corners in ((".R", ("eye_outer", "eye_inner")), (".L", ("eye_inner", "eye_outer"))):
        x, rims = front.rims(*(name + side for name in (*corners, "lid_upper", "lid_lower")))
        outlines["eye" + side] = _opening(front, x, rims)
    x, rims = front.rims("mouth_corner.R", "mouth_corner.L", "upper_lip_inner", "lower_lip_inner")
    outlines["lips_inner"] = _opening(front, x, rims)

    edges, fullness = [], np.sqrt(1 - np.linspace(-1, 1, _COLUMNS) ** 2)
    for rim, name in zip(rims, ("upper_lip", "lower_lip"), strict=True):
        heights = rim + np.outer(_THICKNESSES, fullness * (front.feature(name)[2] - rim[_COLUMNS // 2]))
        band = front.spots(np.tile(x, len(heights)), heights.ravel())
        edges.append(Edge(band[:_COLUMNS], band))
    return outlines | {"lips_outer": (edges[0], edges[1])}


def spans(outline: Outline, shares: Floats) -> Sparse:
    """From the lower edge to the upper, at these shares of the way from corner to corner, (S, N)."""
    upper, lower = outline
    return (upper.line - lower.line)[np.rint(shares * (upper.line.shape[0] - 1)).astype(int)]


def _opening(front: "_Front", x: Floats, rims: Floats) -> Outline:
    upper, lower = (front.spots(x, rim) for rim in rims)
    return Edge(upper[_INSET:-_INSET], upper), Edge(lower[_INSET:-_INSET], lower)


class _Front:
    """The patch from the front, with its lips parted, so that no point can be taken for the other lip."""

    def __init__(self, survey: Survey, patch: Patch) -> None:
        self._survey, self._lining = survey, survey.lining[patch.vertices]
        self._surface = Surface((survey.face.neutral + survey.opening)[patch.vertices], patch.triangles)

    def feature(self, name: str) -> Floats:
        features, index = self._survey.features, NAMES.index(name)
        corners = self._survey.face.triangles[features.triangles[index]]
        return features[name] + features.barycentric[index] @ self._survey.opening[corners]

    def rims(self, *names: str) -> tuple[Floats, Floats]:
        """names: the corners, then the middle of each edge. Returns x, (S,), and the edges' z, (2, S)."""
        right, left, upper, lower = points = np.array([self.feature(name) for name in names])
        along = np.linspace(0, 1, _COLUMNS)
        x, _, chord = (right + along[:, None] * (left - right)).T
        middle = chord + 4 * along * (1 - along) * (upper + lower - right - left)[2] / 2
        z = middle[:, None] + np.array([1, -1])[:, None, None] * _RISES
        hits, barycentric, depths = first_hits(self._surface, np.c_[np.tile(x.repeat(len(_RISES)), 2), z.ravel()])
        lining = (self._lining[self._surface.triangles[hits]] * barycentric).sum(1) > 0.5
        outside = (~lining & (depths < points[:, 1].max() + _DEEPEST)).reshape(z.shape)
        if not outside.any(2).all():
            raise RigError(f'There is no skin around the feature point "{names[2]}". Move it, and Build again.')
        return x, np.take_along_axis(z, outside.argmax(2)[..., None], 2)[..., 0]

    def spots(self, x: Floats, z: Floats) -> Sparse:
        """What is seen at these points; the nearest vertex where that is nothing."""
        vertices, points = self._surface.vertices, np.c_[x, z]
        hits, shares, _ = first_hits(self._surface, points)
        corners = self._surface.triangles[hits]
        for miss in np.flatnonzero(hits < 0):
            corners[miss], shares[miss] = np.linalg.norm(vertices[:, ::2] - points[miss], axis=1).argmin(), 1 / 3
        starts = np.arange(0, shares.size + 1, 3)
        return csr_array((shares.ravel(), corners.ravel(), starts), shape=(len(x), len(vertices)))
