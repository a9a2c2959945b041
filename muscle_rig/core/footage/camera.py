"""A pinhole camera."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats


@dataclass(frozen=True)
class Camera:
    """Its own axes: x right, y down, z forward. Pixels are square, and the top left one has its centre at (½, ½)."""

    from_world: Floats  # (4, 4), rigid, in the scene's units
    focal: float  # in pixels
    centre: Floats  # (2,), the pixel that its axis passes through
    width: int
    height: int

    def project(self, points: Floats) -> Floats:
        """World points, (P, 3), to pixels, (P, 2)."""
        seen = points @ self.from_world[:3, :3].T + self.from_world[:3, 3]
        return self.centre + self.focal * seen[:, :2] / seen[:, 2:]

    def unproject(self, pixels: Floats, depth: float) -> Floats:
        """Pixels, (P, 2), to the world points at that depth, (P, 3)."""
        seen = depth * np.column_stack([(pixels - self.centre) / self.focal, np.ones(len(pixels))])
        return (seen - self.from_world[:3, 3]) @ self.from_world[:3, :3]
