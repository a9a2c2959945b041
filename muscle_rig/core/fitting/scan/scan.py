"""A scan as it comes, and as evenly spread points with normals."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from ...arrays import Floats, Ints
from ...errors import RigError
from ...geometry.clouds import plane_normals, scattered
from ...geometry.surface import Surface, unit

_FEWEST_POINTS = 100
_NEIGHBOURS = 10  # that give a loose point its normal


@dataclass(frozen=True)
class Scan:
    name: str
    points: Floats  # (P, 3), in any frame and unit
    triangles: Ints  # (T, 3); none in a point cloud
    marks: dict[str, Floats] = field(default_factory=dict)  # feature points that the artist has placed on it

    def check(self) -> None:
        if len(self.points) < _FEWEST_POINTS:
            raise RigError(
                f'"{self.name}" has {len(self.points)} points, and a fit needs at least {_FEWEST_POINTS}. '
                "Choose a scan of a face."
            )
        if broken := int((~np.isfinite(self.points).all(axis=1)).sum()):
            raise RigError(f'{broken:,} points of "{self.name}" have coordinates that are not numbers. Delete them.')
        if not np.ptp(self.points, axis=0).all():
            raise RigError(f'"{self.name}" is flat, or scaled to nothing. Choose a scan of a face.')

    @property
    def is_mesh(self) -> bool:
        return len(self.triangles) > len(self.points) / 2

    def within(self, kept: Floats) -> "Scan":
        """kept: (P,), whether each point stays."""
        triangles = self.triangles[kept[self.triangles].all(axis=1)]
        return Scan(self.name, self.points[kept], (np.cumsum(kept) - 1)[triangles])


@dataclass(frozen=True)
class Cloud:
    points: Floats  # (S, 3)
    normals: Floats  # (S, 3); which side they point to is up to the scan
    spacing: float


def cloud_of(scan: Scan, count: int) -> Cloud:
    """At most this many points, so that all later work costs the same for any scan."""
    if not scan.is_mesh:
        return _with_normals(np.random.default_rng(0).permutation(scan.points)[:count])
    surface = Surface(scan.points, scan.triangles)
    blend, spacing = scattered(surface, count)
    return Cloud(blend @ scan.points, unit(blend @ surface.vertex_normals()), spacing)


def _with_normals(points: Floats) -> Cloud:
    distances, neighbours = KDTree(points).query(points, min(_NEIGHBOURS, len(points)))
    near = points[neighbours]
    spacing = np.median(distances[:, -1]) * np.sqrt(np.pi / _NEIGHBOURS)
    return Cloud(points, plane_normals(near - near.mean(axis=1, keepdims=True)), float(spacing))
