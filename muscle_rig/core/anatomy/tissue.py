"""Where the soft tissue of one face is: behind its skin, as deep as the template says.

It is described with the face opened, so that the lips are apart.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..arrays import Bools, Floats, Ints
from ..face.feature_points import REFERENCE
from ..face.survey import Role, Survey
from ..geometry.samples import sample_surface
from ..geometry.surface import Surface, unit
from ..geometry.warp import radial_warp
from .template import Template

_LINING_REACH = 1.5  # times the depth: a lip or cheek this thin is flesh all the way through
_FACING = -0.3  # the cosine below which two normals are opposed


class Tissue:
    def __init__(self, survey: Survey, template: Template, spacing: float) -> None:
        """spacing: of the samples on the skin."""
        features = survey.features
        self.warp = radial_warp(REFERENCE, features.positions)
        self._depth_sites, self._depths = self.warp(template.depth_sites), template.depths
        # From the hairline to the throat, and back to the ears.
        side, back = np.maximum(np.abs(features["ear_front.L"]), np.abs(features["ear_front.R"]))[:2]
        self.low = np.array([-side - 15, features["nose_tip"][1] - 20, features["chin"][2] - 24])
        self.high = np.array([side + 15, back, features["forehead"][2] + 8])

        opened = survey.face.neutral + survey.opening
        triangles = skin_triangles(survey, self.low - 30, self.high + 30)
        self.samples = sample_surface(Surface(opened, triangles), spacing)
        self.is_lining = self.samples.blend @ survey.lining.astype(float) > 0.5
        self._on_border = self.samples.blend @ _border_vertices(triangles, len(opened)) > 0.3
        self._outer = self.samples.select(~self.is_lining)
        self._outer_depths = self.depth_near(self._outer.blend @ survey.face.neutral)
        self._lining = self.samples.select(self.is_lining)

    def depth_near(self, points: Floats) -> Floats:
        """The depth of tissue over bone at points on the neutral's skin."""
        weights = (cdist(points, self._depth_sites, "sqeuclidean") + 25) ** -3
        return weights @ self._depths / weights.sum(axis=1)

    def signed_distances(self, points: Floats) -> tuple[Floats, Ints]:
        """Roughly how far each point is outside the tissue, (P,); and its nearest sample of the skin."""
        to_skin, anchors = self.samples.signed_distances(points)
        under_skin = -to_skin
        outer = np.cumsum(~self.is_lining)[anchors] - 1
        lined = self.is_lining[anchors]
        under_skin[lined], outer[lined] = self._outer.tree.query(points[lined])
        depth = self._outer_depths[outer]
        too_deep = under_skin - depth
        if len(self._lining.points):
            beyond = np.flatnonzero((too_deep > -3) & (under_skin < _LINING_REACH * depth + 3))
            to_lining = self._lining.tree.query(points[beyond], reach=20)[0]
            through = (under_skin[beyond] + to_lining - _LINING_REACH * depth[beyond]) / 2
            too_deep[beyond] = np.minimum(too_deep[beyond], through)
        # Nothing lies beside the edge of an open mesh, or a mouth without a bag would fill up.
        sideways = np.linalg.norm(
            np.cross(points - self.samples.points[anchors], self.samples.normals[anchors]), axis=1
        )
        off_edge = np.where(self._on_border[anchors], sideways - self.samples.spacing, -np.inf)
        return np.maximum.reduce([to_skin, too_deep, off_edge]), anchors

    def face_each_other(self, anchors: Ints, points: Floats, normals: Floats) -> Bools:
        """Whether air lies between each sample and a point of skin, as between two lips."""
        own_points, own_normals = self.samples.points[anchors], self.samples.normals[anchors]
        opposed = np.einsum("...i,...i", own_normals, normals) < _FACING
        return opposed & (np.einsum("...i,...i", points - own_points, own_normals - normals) > 0)

    def under_sites(self, sites: Floats, neutral: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """For points near the neutral's skin: the opened skin there, its opening, its normals, and the thickness."""
        closed = self._outer.blend @ neutral
        distances, nearest = KDTree(closed, balanced_tree=False).query(sites, 24)
        weights = np.exp(-(distances**2 - distances[:, :1] ** 2) / self.samples.spacing**2) * self._outer.areas[nearest]
        # Samples across the line of the lips have moved elsewhere.
        opening = self._outer.points[nearest] - closed[nearest]
        weights *= np.linalg.norm(opening - opening[:, :1], axis=2) < 1.5
        weights /= weights.sum(axis=1, keepdims=True)
        points, normals, depths = (
            np.einsum("pk,pk...->p...", weights, values[nearest])
            for values in (self._outer.points, self._outer.normals, self._outer_depths)
        )
        normals = unit(normals)
        steps = np.linspace(0.1, 1, 19)
        probes = points[:, None] - (depths[:, None] * steps)[..., None] * normals[:, None]
        heights = self.samples.signed_distances(probes.reshape(-1, 3))[0].reshape(len(points), -1)
        in_flesh = np.logical_and.accumulate(heights < 0, axis=1)
        return points, opening[:, 0], normals, depths * (in_flesh * steps).max(axis=1).clip(0.1)


def skin_triangles(survey: Survey, low: Floats, high: Floats) -> Ints:
    """Those that reach into a box."""
    triangles = survey.face.triangles[(survey.roles[survey.face.triangles] == Role.SKIN).all(axis=1)]
    corners = survey.face.neutral[triangles]
    return triangles[((corners.max(axis=1) > low) & (corners.min(axis=1) < high)).all(axis=1)]


def _border_vertices(triangles: Ints, vertex_count: int) -> Floats:
    """1 on an open edge, else 0."""
    edges = np.sort(np.stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()]), axis=0)
    uses = coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(vertex_count,) * 2).tocsr().tocoo()
    border = np.zeros(vertex_count)
    border[uses.row[uses.data == 1]] = border[uses.col[uses.data == 1]] = 1
    return border
