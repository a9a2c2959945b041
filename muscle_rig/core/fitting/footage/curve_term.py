"""E1: the distances from the marks on the skin to their roto curves."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from ...arrays import Floats
from ...footage.curves import Curve
from .estimate import Linearised, State, squares
from .marks import Marks, left_corner
from .view import View

_POINTS = 10  # a curve counts as this many, however many it has
_STRAY = 4.0  # spreads: a point further off pulls no harder
_CORNER_HOLD = 0.5  # along the curve, where the other points slide


@dataclass(frozen=True)
class CurveTerm:
    marks: dict[str, Marks]
    curves: dict[str, Curve]  # with the same names
    spread: float  # mm: how exactly the curves are expected to be met

    def linearised(self, state: State) -> Linearised:
        view, marks = state.view, [self.marks[name] for name in self.curves]
        spots, offsets = vstack([own.spots for own in marks], "csr"), np.vstack([own.offsets for own in marks])
        matches = [self._matched(name, state.positions, view) for name in self.curves]
        targets, metrics = (np.concatenate(parts) for parts in zip(*matches, strict=True))
        metrics = metrics * view.pixel_size / self.spread

        def residuals(other: State) -> Floats:
            return np.einsum("pij,pj->pi", metrics, other.view.project(spots @ other.positions + offsets)[0] - targets)

        shares = np.concatenate([np.full(len(own.offsets), _POINTS / len(own.offsets)) for own in marks])
        metrics *= np.sqrt(shares / np.hypot(1, np.linalg.norm(residuals(state), axis=1) / _STRAY))[:, None, None]
        derivatives = (spots.astype(np.float32) @ state.derivatives.reshape(spots.shape[1], -1)).reshape(
            len(targets), 3, -1
        )
        jacobian = metrics @ view.pixel_derivatives(spots @ state.positions + offsets) @ derivatives
        return squares(lambda other: residuals(other).ravel(), state, jacobian.reshape(targets.size, -1))

    def distances(self, positions: Floats, view: View) -> dict[str, float]:
        """For each curve, the rms distance of its marks, in mm at the face."""
        distances = {}
        for name in self.curves:
            misses = view.project(self.marks[name].positions(positions))[0] - self._matched(name, positions, view)[0]
            distances[name] = view.pixel_size * float(np.sqrt(np.square(misses).sum(1).mean()))
        return distances

    def _matched(self, name: str, positions: Floats, view: View) -> tuple[Floats, Floats]:
        """Where each mark should be, (P, 2), and the directions in which that counts, (P, 2, 2)."""
        marks, curve = self.marks[name], self.curves[name]
        pixels, points = view.project(marks.positions(positions))[0], curve.points
        metrics = np.tile(np.eye(2), (len(pixels), 1, 1))
        alike = len(points) == len(pixels)
        if alike and not curve.drawn and name != "lips_inner":
            return points, metrics
        corner = marks.corner if alike and not curve.drawn else left_corner(curve, pixels[marks.corner] - pixels[0])
        targets = np.empty_like(pixels)
        upper, lower = slice(1, marks.corner), slice(marks.corner + 1, None)
        for own, edge in (upper, points[: corner + 1]), (lower, np.r_[points[corner:], points[:1]]):
            targets[own], metrics[own, 0] = _nearest(pixels[own], edge)
            metrics[own, 1] = 0
        targets[[0, marks.corner]] = points[[0, corner]]
        metrics[[0, marks.corner]] *= _CORNER_HOLD
        return targets, metrics


def _nearest(pixels: Floats, line: Floats) -> tuple[Floats, Floats]:
    """The nearest points of a polyline, and its normals there; both (P, 2)."""
    chords = np.diff(line, axis=0)
    lengths = np.linalg.norm(chords, axis=1).clip(1e-9)
    along = (((pixels[:, None] - line[:-1]) * chords).sum(2) / lengths**2).clip(0, 1)
    feet = line[:-1] + along[..., None] * chords
    best = np.square(feet - pixels[:, None]).sum(2).argmin(1)
    return feet[np.arange(len(pixels)), best], chords[best, ::-1] * (1, -1) / lengths[best, None]
