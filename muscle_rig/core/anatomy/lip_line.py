"""The line on which the lips close, as pairs of points across it at stations from corner to corner."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Sparse
from ..face.feature_points import NAMES
from ..face.model import Part
from ..face.pose import Pose
from ..geometry.samples import blend_matrix
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree
from .rig import Rig
from .tissue import skin_triangles

STATIONS = np.linspace(-0.85, 0.85, 15)  # from the right corner, -1, to the left
APART = 100.0  # mm: the gap at a station where no lips were found
_STEP = 0.5
_DEPTHS = np.arange(-10, 10, _STEP)  # mm behind the line at which pairs are looked for
_REACH = 14.0  # mm from the middle of the opened mouth to a lip
_UP = np.array([0.0, 0, 1])


class LipLine:
    """A sealed mouth has no pairs."""

    def __init__(self, rig: Rig) -> None:
        survey, self._flesh, middles = rig.survey, rig.flesh, _middles(rig)
        origins = (middles[:, None] + np.outer(_DEPTHS, (0, 1, 0))).reshape(-1, 3)
        triangles = skin_triangles(survey, origins.min(axis=0) - _REACH, origins.max(axis=0) + _REACH)
        triangles = triangles[np.isin(triangles, rig.moved).all(axis=1)]
        self._vertices, corners = np.unique(triangles, return_inverse=True)
        self._part, corners = Part(survey.face, self._vertices), corners.reshape(-1, 3)
        self._found = np.zeros((len(STATIONS), len(_DEPTHS)), bool)
        self._across = csr_array((len(origins), len(self._vertices)))  # from the lower point to the upper
        firsts = len(_DEPTHS) * np.arange(len(STATIONS))
        if len(corners):
            tree = TriangleTree(Surface(self._part.neutral + survey.opening[self._vertices], corners))
            hits = [tree.cast(origins, np.tile(way, (len(origins), 1)), _REACH, True) for way in (_UP, -_UP)]
            upper, lower = (blend_matrix(corners[h.triangles], h.barycentric, len(self._vertices)) for h in hits)
            # Opening also draws the lower lip back, so the points are paired by where they lie on the neutral.
            own, other = (
                np.where(h.triangles >= 0, blend @ self._part.neutral[:, 1], np.nan).reshape(self._found.shape)
                for h, blend in zip(hits, (upper, lower))
            )
            apart = np.nan_to_num(np.abs(own[:, :, None] - other[:, None]), nan=np.inf)
            self._found = apart.min(axis=2) < _STEP
            self._across = upper - lower[(apart.argmin(axis=2) + firsts[:, None]).ravel()]
        self._nearest = firsts + self._pair_gaps(self._part.neutral).argmin(axis=1)

    def gaps(self, pose: Pose) -> Floats:
        """Between the plain keys' lips at each station, mm; negative where they overlap."""
        return self._pair_gaps(self._part.positions(pose)).min(axis=1)

    @cached_property
    def closest_pairs(self) -> Sparse:
        """At each station, how the nodes move the upper lip's point less the lower's, (stations, N)."""
        return self._across[self._nearest] @ self._flesh.embedding[np.searchsorted(self._flesh.moved, self._vertices)]

    def _pair_gaps(self, vertices: Floats) -> Floats:
        return np.where(self._found, (self._across @ vertices[:, 2]).reshape(self._found.shape), APART)


def _middles(rig: Rig) -> Floats:
    """Midway between the opened lips at each station: a parabola through the corners."""
    survey, features = rig.survey, rig.survey.features
    names = "mouth_corner.R", "upper_lip_inner", "lower_lip_inner", "mouth_corner.L"
    rows = [NAMES.index(name) for name in names]
    openings = survey.opening[survey.face.triangles[features.triangles[rows]]]
    right, upper, lower, left = features.positions[rows] + np.einsum("pc,pci->pi", features.barycentric[rows], openings)
    middle, across = (upper + lower) / 2, STATIONS[:, None]
    return middle + across * (left - right) / 2 + across**2 * ((left + right) / 2 - middle)
