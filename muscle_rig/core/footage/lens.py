"""Lens distortion, in the four models of Blender's movie clips."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

_NEWTON_STEPS = 8
_NUDGE = 1e-6
_CLOSE_ENOUGH = 1e-6


@dataclass(frozen=True)
class Lens:
    model: str  # POLYNOMIAL, DIVISION, BROWN or NUKE
    radial: tuple[float, ...]
    tangential: tuple[float, float]
    centre: tuple[float, float]  # in pixels
    unit: tuple[float, float]  # the pixels across and down that make a radius of 1

    def distort(self, pixels: Floats) -> Floats:
        """Where the footage shows what a pinhole would show at these pixels, (P, 2). NaN where it shows none."""
        return self._mapped(pixels, inverse=self.model == "NUKE")

    def undistort(self, pixels: Floats) -> Floats:
        return self._mapped(pixels, inverse=self.model != "NUKE")

    def _mapped(self, pixels: Floats, inverse: bool) -> Floats:
        points = (pixels - self.centre) / self.unit
        with np.errstate(all="ignore"):
            moved = _inverted(self._formula, points) if inverse else self._formula(points)
        return moved * self.unit + self.centre

    def _formula(self, points: Floats) -> Floats:
        """Nuke's model is written as an undistortion, the others as distortions. Blender's y points up."""
        x, y = points[:, 0], -points[:, 1]
        r2 = x * x + y * y
        scale = np.polynomial.polynomial.polyval(r2, (1.0, *self.radial))
        p1, p2 = self.tangential
        if self.model == "BROWN":
            dx, dy = p1 * (r2 + 2 * x * x) + 2 * p2 * x * y, p2 * (r2 + 2 * y * y) + 2 * p1 * x * y
            return np.column_stack([x * scale + dx, -(y * scale + dy)])
        return points * (scale if self.model == "POLYNOMIAL" else 1 / scale)[:, None]


def _inverted(formula: Callable[[Floats], Floats], targets: Floats) -> Floats:
    """Newton's method, on all points at once."""
    points = targets
    for _ in range(_NEWTON_STEPS):
        value = formula(points)
        (a, c), (b, d) = ((formula(points + step) - value).T / _NUDGE for step in _NUDGE * np.eye(2))
        x, y = (value - targets).T
        points = points - np.column_stack([d * x - b * y, a * y - c * x]) / (a * d - b * c)[:, None]
    return np.where((np.abs(formula(points) - targets) < _CLOSE_ENOUGH).all(1, keepdims=True), points, np.nan)
