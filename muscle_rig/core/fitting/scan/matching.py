"""Which point of the scan each point of the face should reach."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ...arrays import Bools, Floats, Ints, Sparse
from ...errors import RigError
from ...geometry.alignment import procrustes, transformed
from ...geometry.samples import blend_matrix
from ...geometry.surface import Surface, unit
from .aligning import rescaled, scale_of
from .patch import CENTRE, Patch
from .scan import Scan, cloud_of

_SCAN_REACH = 135.0  # mm from the centre of the face
_CLOUD_POINTS = 80_000
_TURN_COST = 4.0  # mm: a normal that is 60 degrees off is as bad as being so far away
_LEAST_AGREEMENT = 0.6  # the cosine between matched normals
_FURTHEST = 20.0  # mm


@dataclass(frozen=True)
class Matches:
    """R residuals, each the distance from a point of the scan to a point of the face, along one direction."""

    blend: Sparse  # (R, P): the face's points from the patch's vertices
    targets: Floats  # (R, 3), in the scan's own frame
    directions: Floats  # (R, 3)
    weights: Floats  # (R,)

    def residuals(self, positions: Floats, placement: Floats) -> Floats:
        return np.einsum("ri,ri->r", self.blend @ positions - transformed(placement, self.targets), self.directions)

    @cached_property
    def derivatives(self) -> Sparse:
        """The residuals' derivatives by the vertices, (R, 3 P)."""
        blend = self.blend
        data = blend.data[:, None] * np.repeat(self.directions, np.diff(blend.indptr), axis=0)
        columns = 3 * blend.indices[:, None] + np.arange(3)
        return csr_array((data.ravel(), columns.ravel(), 3 * blend.indptr), (blend.shape[0], 3 * blend.shape[1]))


class ByIndex:
    """The scan has the face's own vertices."""

    def __init__(self, patch: Patch, targets: Floats) -> None:
        """targets: (P, 3), the scan's point for each of the patch's vertices; NaN where it has none."""
        self._patch, self._targets = patch, targets
        self._used = np.flatnonzero((patch.weights > 0) & np.isfinite(targets[:, 0]))
        rows = np.repeat(self._used, 3)
        blend = blend_matrix(rows[:, None], np.ones((len(rows), 1)), len(targets))
        weights = patch.weights[rows] / patch.weights[self._used].sum()
        self._matches = Matches(blend, targets[rows], np.tile(np.eye(3), (len(self._used), 1)), weights)

    def placement(self, scale: float | None = None) -> Floats:
        placement = procrustes(self._targets[self._used], self._patch.face.neutral[self._used])
        return rescaled(placement, scale) if scale else placement

    def matches(self, positions: Floats, placement: Floats) -> Matches:
        return self._matches

    def errors(self, positions: Floats, placement: Floats) -> Floats:
        """Of each of the patch's vertices, (P,); NaN where the scan has nothing."""
        return np.linalg.norm(positions - transformed(placement, self._targets), axis=1)


class BySurface:
    """Each sample of the face looks for the scan. So hair and shoulders draw nothing, and their points cost nothing."""

    def __init__(self, patch: Patch, scan: Scan, placement: Floats) -> None:
        self._patch, self._samples = patch, patch.samples()
        self._lips = np.rint(self._samples @ patch.lips)
        near = scan.within(np.linalg.norm(transformed(placement, scan.points) - CENTRE, axis=1) < _SCAN_REACH)
        if len(near.points) < 20:
            raise RigError(f'"{scan.name}" has almost no points where its face should be. Check its marked points.')
        cloud = cloud_of(near, _CLOUD_POINTS)
        self._points, self._normals, self._spacing = cloud.points, cloud.normals, cloud.spacing * scale_of(placement)
        self._first = placement
        placed = np.c_[transformed(placement, cloud.points), _TURN_COST * unit(cloud.normals @ placement[:3, :3].T)]
        self._tree = KDTree(placed, 32, compact_nodes=False, balanced_tree=False)
        self._sides = self._outer_sides(scan.is_mesh)

    def matches(self, positions: Floats, placement: Floats) -> Matches:
        points, normals = self._samples @ positions, unit(self._samples @ self._vertex_normals(positions))
        nearest, directions, found = self._nearest(points, normals, placement)
        found &= ~self._on_other_lip(points, normals, transformed(placement, self._points[nearest]), directions)
        rows = np.flatnonzero(found)
        weights = np.full(len(rows), 1 / len(found))
        return Matches(self._samples[rows], self._points[nearest[rows]], directions[rows], weights)

    def errors(self, positions: Floats, placement: Floats) -> Floats:
        """Of each of the patch's vertices, (P,); NaN where the scan has nothing."""
        nearest, directions, found = self._nearest(positions, self._vertex_normals(positions), placement)
        offsets = positions - transformed(placement, self._points[nearest])
        return np.where(found, np.abs(np.einsum("pi,pi->p", offsets, directions)), np.nan)

    def _vertex_normals(self, positions: Floats) -> Floats:
        return Surface(positions, self._patch.face.triangles).vertex_normals()

    def _outer_sides(self, is_mesh: bool) -> tuple[int, ...]:
        """Whether the scan's normals point out or in; both if it does not say."""
        neutral = self._patch.face.neutral
        points, normals = (self._samples[::10] @ values for values in (neutral, self._vertex_normals(neutral)))
        outward, inward = (self._tree.query(np.c_[points, side * _TURN_COST * normals], eps=1)[0] for side in (1, -1))
        share = np.mean(outward < inward)
        return (1, -1) if not is_mesh or 0.15 < share < 0.85 else (1,) if share > 0.5 else (-1,)

    def _nearest(self, points: Floats, normals: Floats, placement: Floats) -> tuple[Ints, Floats, Bools]:
        """The scan point that is most alike in place and normal, their common normal, and whether they match."""
        back = self._first @ np.linalg.inv(placement)
        places, turns = transformed(back, points), _TURN_COST * unit(normals @ back[:3, :3].T)
        queries = np.array([np.c_[places, side * turns] for side in self._sides])
        distances, candidates = self._tree.query(queries, eps=0.2, distance_upper_bound=_FURTHEST)
        side = distances.argmin(axis=0)
        nearest = np.choose(side, candidates) % len(self._points)  # a miss is one past the end
        theirs = unit(self._normals[nearest] @ placement[:3, :3].T) * np.take(self._sides, side)[:, None]
        # Along the mean of both normals, a step sideways on a curved surface is no error.
        directions = unit(normals + theirs)
        offsets = points - transformed(placement, self._points[nearest])
        height = np.abs(np.einsum("pi,pi->p", offsets, directions))
        # Over a hole, or past the scan's edge, the nearest point lies off to the side.
        covered = np.linalg.norm(np.cross(offsets, directions), axis=1) < 2.5 * self._spacing + 1.5 * height
        agree = np.einsum("pi,pi->p", normals, theirs) > _LEAST_AGREEMENT
        return nearest, directions, np.isfinite(distances.min(axis=0)) & covered & agree

    def _on_other_lip(self, points: Floats, normals: Floats, targets: Floats, directions: Floats) -> Bools:
        """A point of the scan belongs to the lip that is nearer to it, and the other may not take it."""
        lips, stolen = np.flatnonzero(self._lips), np.zeros(len(points), bool)
        if len(lips):
            tree = KDTree(np.c_[points, _TURN_COST * normals][lips])
            owners = lips[tree.query(np.c_[targets, _TURN_COST * directions][lips])[1]]
            stolen[lips] = self._lips[owners] != self._lips[lips]
        return stolen
