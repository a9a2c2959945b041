"""The part of the face that a fit looks at."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...arrays import Bools, Floats, Ints, Sparse
from ...errors import RigError
from ...face.model import Face
from ...face.survey import Role, Survey
from ...geometry.samples import blend_matrix
from ...geometry.surface import Surface

CENTRE = np.array([0.0, 0.0, -35.0])  # of the face: placements turn and scale about it
_HEAD_REACH = 130.0  # mm from the centre
_SAMPLES = 5000
_DETAIL, _DETAIL_REACH = 4.0, 14.0  # lips and lids get this many more samples, within about so many mm
_LIP_REACH = 12.0  # mm from the other lip
_PARTED = 4.0  # mm: half of what the survey's opening parts the lips by


@dataclass(frozen=True)
class Patch:
    vertices: Ints  # (P,), of the surveyed face
    face: Face  # those vertices alone, with the triangles of the visible skin of the face proper
    weights: Floats  # (P,): the artist's mask
    is_shown: Bools  # (P,): on those triangles and not masked out; errors are reported for these
    lips: Ints  # (P,): 1 on the upper lip and -1 on the lower, near where they meet; 0 elsewhere
    detail: Floats  # (P,): how densely to sample

    def samples(self, masked: bool = True) -> Sparse:
        """Points spread over the triangles, thinning out with the mask and away from lips and lids; (S, P)."""
        surface, random = Surface(self.face.neutral, self.face.triangles), np.random.default_rng(0)
        density = (self.detail * self.weights if masked else self.detail)[surface.triangles].min(axis=1)
        ends = np.cumsum(np.linalg.norm(surface.area_vectors(), axis=1) * density)
        corners = surface.triangles[np.searchsorted(ends, (np.arange(_SAMPLES) + 0.5) * ends[-1] / _SAMPLES)]
        return blend_matrix(corners, random.dirichlet((1, 1, 1), _SAMPLES), len(self.vertices))


def patch_of(survey: Survey, mask: Floats | None, whole_head: bool) -> Patch:
    """mask: (V,), 0 to 1. whole_head: with the hidden skin, teeth and eyes, which a scan by index has as well."""
    face, weights = survey.face, np.ones(len(survey.roles)) if mask is None else mask
    triangles = face.triangles[_is_face_proper(survey)[face.triangles].all(axis=1)]
    if not weights[triangles].min(axis=1).any():
        raise RigError("The mask leaves nothing of the face to fit. Paint the part to fit with weight 1.")
    on_triangles = np.isin(np.arange(len(weights)), triangles)
    in_head = (np.linalg.norm(face.neutral - CENTRE, axis=1) < _HEAD_REACH) & (survey.roles != Role.OTHER)
    vertices = np.flatnonzero(on_triangles | (in_head & whole_head))
    own = replace(
        face,
        neutral=face.neutral[vertices],
        triangles=np.searchsorted(vertices, triangles),
        keys=face.keys_of(vertices),
        skin_weights=face.skin_weights[vertices],
    )
    names = "upper_lip_inner", "mouth_corner.L", "mouth_corner.R", "lid_upper.L", "lid_upper.R"
    distances = KDTree([survey.features[name] for name in names]).query(own.neutral)[0]
    detail = 1 + _DETAIL * np.exp(-((distances / _DETAIL_REACH) ** 2) / 2)
    is_shown = (on_triangles & (weights > 0))[vertices]
    return Patch(vertices, own, weights[vertices], is_shown, _lips(survey, vertices), detail)


def _is_face_proper(survey: Survey) -> Bools:
    """Without ears, neck and scalp, where scans have hair, collars and holes."""
    features, (_, y, z) = survey.features, survey.face.neutral.T
    chin, jaw_angle = features["chin"], (features["jaw_angle.L"] + features["jaw_angle.R"]) / 2
    jaw_line = np.interp(y, (chin[1], jaw_angle[1]), (chin[2], jaw_angle[2]))
    before_ears = y < (features["ear_front.L"][1] + features["ear_front.R"][1]) / 2 - 20
    in_reach = np.linalg.norm(survey.face.neutral - CENTRE, axis=1) < _HEAD_REACH
    outline = in_reach & before_ears & (z > jaw_line - 12) & (z < features["forehead"][2] - 5)
    return outline & (survey.roles == Role.SKIN) & ~survey.lining


def _lips(survey: Survey, vertices: Ints) -> Ints:
    """Opening the mouth tells the lips apart, however close they lie."""
    points, drop = survey.face.neutral[vertices], -survey.opening[vertices, 2]
    left, right = survey.features["mouth_corner.L"], survey.features["mouth_corner.R"]
    at_mouth = np.flatnonzero(np.linalg.norm(points - (left + right) / 2, axis=1) < np.linalg.norm(left - right) / 2)
    some = at_mouth[:: 1 + len(at_mouth) // 500]
    near = cdist(points[at_mouth], points[some]) < _LIP_REACH
    drops = np.where(near, drop[some], drop[at_mouth, None])
    least, most = drops.min(axis=1, initial=np.inf), drops.max(axis=1, initial=-np.inf)
    lips = np.zeros(len(vertices), int)
    lips[at_mouth] = np.sign((least + most) / 2 - drop[at_mouth]) * (most - least > _PARTED)
    return lips
