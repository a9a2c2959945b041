"""How the sheets follow a pose: with the skin over them, but with the bone toward a bony end."""

from dataclasses import replace

import numpy as np
from numpy.linalg import matrix_power

from ..anatomy.muscles import Muscles
from ..anatomy.template import Holder
from ..arrays import Floats, Sparse
from ..face.model import Part
from ..face.pose import Pose
from ..face.survey import Survey
from ..geometry.patches import resampled
from ..geometry.ramps import smoothstep
from ..geometry.samples import blend_matrix
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree
from .clearance import Clearance
from .sheets import ACROSS, ALONG, smoothed

_ANYWHERE = 1000.0  # mm
_NEAR_BONE, _SLIDING_HEIGHT = 5.0, 2.0  # mm
_TAUTNESS = 40  # rounds of straightening, for a muscle that pulls from a bone


class SheetMotion:
    def __init__(self, grids: Floats, muscles: Muscles, survey: Survey, skin: Surface, cranium: Surface) -> None:
        """grids: at rest, (M, ALONG, ACROSS, 3). skin: the outer triangles of the face."""
        self._grids, self._cranium = grids, Clearance(cranium)
        self._least_heights = self._cranium.measure(grids.reshape(-1, 3), _NEAR_BONE)[0].clip(max=_SLIDING_HEIGHT)
        # With the mouth opened, the edge of one lip cannot be taken for the other's.
        openings = _under(skin, grids[:, :, ACROSS // 2]) @ survey.opening
        opened = replace(skin, vertices=skin.vertices + survey.opening)
        blend = _under(opened, grids + openings.reshape(-1, ALONG, 1, 3))
        used = np.unique(blend.indices)
        self._blend, self._skin = blend[:, used], Part(survey.face, used)
        on_cranium, on_jaw = (
            resampled(muscles.held_by(holder).T, (ALONG,)).T.clip(0, 1) for holder in (Holder.CRANIUM, Holder.JAW)
        )
        # What spans the joint lies too deep to heed the skin.
        spans = (np.sort(muscles.ends) == (Holder.CRANIUM, Holder.JAW)).all(axis=1)
        toward_jaw = np.where(muscles.ends[spans, 1:] == Holder.JAW, 1, -1) * np.linspace(-1, 1, ALONG)
        on_jaw[spans] = smoothstep(toward_jaw, -0.8, 0.8)
        on_cranium[spans] = 1 - on_jaw[spans]
        self._on_jaw, self._on_skin = on_jaw[..., None, None], (1 - on_cranium - on_jaw)[..., None, None]
        self._slides = ~spans[:, None, None, None]
        straightening = np.eye(ALONG)
        straightening[1:-1] += np.diff(straightening, 2, axis=0) / 4
        is_taut = muscles.ends[:, 0] != muscles.ends[:, 1]
        self._straightening = np.where(is_taut[:, None, None], matrix_power(straightening, _TAUTNESS), straightening)

    def grids(self, pose: Pose, jaw: Floats) -> Floats:
        """jaw: its rigid motion, (3, 4)."""
        with_skin = self._blend @ (self._skin.positions(pose) - self._skin.neutral)
        with_jaw = self._grids @ (jaw[:, :3] - np.eye(3)).T + jaw[:, 3]
        shifts = self._on_skin * with_skin.reshape(self._grids.shape) + self._on_jaw * with_jaw
        shifts[:, :, 1:-1] += np.diff(shifts, 2, axis=2) / 4  # smooth, but a lid's edge must go all the way
        shifts = (self._straightening @ shifts.reshape(len(shifts), ALONG, -1)).reshape(shifts.shape)
        return self._off_bone(self._grids + shifts)

    def _off_bone(self, grids: Floats) -> Floats:
        """Keys know no skull: a lowered brow would sink through its ridge."""
        heights, normals = self._cranium.measure(grids.reshape(-1, 3), _NEAR_BONE)
        lifts = ((self._least_heights - heights).clip(0)[:, None] * normals).reshape(grids.shape)
        return grids + self._slides * smoothed(lifts)


def _under(skin: Surface, points: Floats) -> Sparse:
    """Blends the vertices into the nearest point of the skin, for each of the points, (..., 3)."""
    points = points.reshape(-1, 3)
    hits = TriangleTree(skin).nearest(points, np.full(len(points), _ANYWHERE))
    return blend_matrix(skin.triangles[hits.triangles], hits.barycentric, len(skin.vertices))
