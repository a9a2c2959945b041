"""Laying a scan of any unit and orientation on the face. The registration finds its face, with ours as template."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...arrays import Floats
from ...errors import RigError
from ...face.feature_points import FeaturePoints
from ...face.survey import Survey
from ...geometry.alignment import procrustes, transformed
from ...geometry.clouds import splats
from ...geometry.surface import Surface, unit
from ...registration.by_shape import search
from ...registration.template import template_of
from .patch import CENTRE, Patch
from .scan import Cloud, Scan, cloud_of

# A likeness is the share of the face that lies on the scan, within about _CLOSE mm and facing the same way.
_CLOSE = 3.0
_CERTAIN, _LEAST = 0.7, 0.3
_SPLAT = 2.5  # spacings: points lie at random, so their triangles must overlap to leave no holes
_FEWEST_MARKS = 3


def align(scan: Scan, patch: Patch, survey: Survey, guess: Floats, keep_scale: bool) -> Floats:
    """The similarity that puts the scan on the face. guess: the one to try first. keep_scale: use its scale."""
    cloud = cloud_of(scan, 30_000)
    probe, scale = _Probe(patch, cloud, keep_scale), scale_of(guess) if keep_scale else None
    if scan.marks:
        return probe.best(np.linalg.inv(_by_marks(scan, survey.features, scale))[None])[0]
    placement, likeness = probe.best(np.linalg.inv(guess)[None])
    if likeness < _CERTAIN:
        is_light = scan.is_mesh and len(scan.triangles) < 2 * len(cloud.points)
        mesh = Surface(scan.points, scan.triangles)
        frames = search(
            mesh if is_light else splats(cloud.points, cloud.normals, _SPLAT * cloud.spacing), template_of(survey)
        )
        own = survey.features.positions
        starts = [procrustes(transformed(np.linalg.inv(frame), own), own) for frame, _ in frames]
        found, found_likeness = probe.best(np.linalg.inv([rescaled(each, scale) if scale else each for each in starts]))
        if found_likeness > likeness:
            placement, likeness = found, found_likeness
    if likeness < _LEAST:
        raise no_face_in(scan)
    return placement


def no_face_in(scan: Scan) -> RigError:
    return RigError(f'No face was found in "{scan.name}". If it has one, mark three or more points on it.')


def scale_of(similarity: Floats) -> float:
    return float(np.cbrt(abs(np.linalg.det(similarity[:3, :3]))))


def rescaled(placement: Floats, scale: float) -> Floats:
    """The placement at another scale, the centre of the face staying where it is."""
    factor = scale / scale_of(placement)
    return np.vstack([np.c_[factor * np.eye(3), (1 - factor) * CENTRE], (0, 0, 0, 1)]) @ placement


class _Probe:
    """A few hundred points of the neutral, laid on the scan in many ways at once, each a (4, 4) from face to scan."""

    def __init__(self, patch: Patch, cloud: Cloud, keep_scale: bool) -> None:
        surface, samples = Surface(patch.face.neutral, patch.face.triangles), patch.samples(masked=False)
        samples = samples[np.random.default_rng(0).choice(samples.shape[0], 300, replace=False)]
        self._points, self._normals = samples @ surface.vertices, unit(samples @ surface.vertex_normals())
        self._cloud, self._keep_scale = cloud, keep_scale
        self._tree = KDTree(cloud.points, 32, compact_nodes=False, balanced_tree=False)

    def best(self, ways: Floats) -> tuple[Floats, float]:
        """The placement and likeness of the way that ends best. The field narrows as they settle."""
        for count, tolerances, kept in ((100, (12, 9, 7, 5), 6), (300, (6, 5, 4, 3, 3, 3, 2, 2), 1)):
            for tolerance in tolerances:
                ways = self._settled(ways, count, tolerance)
            likeness = self._likeness(ways, count, _CLOSE)
            ways = ways[np.argsort(-likeness)[:kept]]
        return np.linalg.inv(ways[0]), float(likeness.max())

    def _matches(self, ways: Floats, count: int) -> tuple[Floats, Floats, Floats]:
        """The nearest scan points and their normals in the face's frame, (W, count, 3); and how well these agree."""
        linear, shift = ways[:, :3, :3], ways[:, None, :3, 3]
        nearest = self._tree.query(self._points[:count] @ linear.swapaxes(1, 2) + shift, eps=0.5)[1]
        points = (self._cloud.points[nearest] - shift) @ np.linalg.inv(linear).swapaxes(1, 2)
        normals = unit(self._cloud.normals[nearest] @ linear)
        return points, normals, np.einsum("wpi,pi->wp", normals, self._normals[:count]) ** 4

    def _likeness(self, ways: Floats, count: int, tolerance: float) -> Floats:
        points, normals, agreement = self._matches(ways, count)
        offsets = points - self._points[:count]
        # Sideways, the gaps between the scan's points are no fault of the face.
        squared = np.einsum("wpi,wpi->wp", offsets, normals) ** 2 + (offsets**2).sum(axis=2) / 6
        return (agreement * np.exp(-squared / (2 * tolerance**2))).mean(axis=1)

    def _settled(self, ways: Floats, count: int, tolerance: float) -> Floats:
        """One damped step of point to plane."""
        points, normals, agreement = self._matches(ways, count)
        offsets, arms = points - self._points[:count], (self._points[:count] - CENTRE) / 50
        weights = agreement / (1 + (offsets**2).sum(axis=2) / tolerance**2) ** 2
        swelling = (normals * arms).sum(axis=2, keepdims=True) * (not self._keep_scale)
        jacobian = np.concatenate([np.cross(arms, normals), normals, swelling], axis=2)
        weighted = jacobian.swapaxes(1, 2) * weights[:, None]
        pull = weighted @ (offsets * normals).sum(axis=2, keepdims=True)
        steps = np.linalg.solve(weighted @ jacobian + 0.003 * count * np.eye(7), pull)[..., 0]
        motions = np.tile(np.eye(4), (len(ways), 1, 1))
        motions[:, :3, :3] = Rotation.from_rotvec(steps[:, :3] / 50).as_matrix() * np.exp(steps[:, 6, None, None] / 50)
        motions[:, :3, 3] = CENTRE + steps[:, 3:6] - motions[:, :3, :3] @ CENTRE
        return ways @ motions


def _by_marks(scan: Scan, features: FeaturePoints, scale: float | None) -> Floats:
    marks = np.array(list(scan.marks.values()))
    spread = np.linalg.svd(marks - marks.mean(axis=0), compute_uv=False) if np.isfinite(marks).all() else np.zeros(3)
    if len(marks) < _FEWEST_MARKS or spread[1] <= 0.05 * spread[0]:
        raise RigError(f'"{scan.name}" needs three marked points that are not in a line. Mark more, or clear them.')
    placement = procrustes(marks, np.array([features[name] for name in scan.marks]))
    return rescaled(placement, scale) if scale else placement
