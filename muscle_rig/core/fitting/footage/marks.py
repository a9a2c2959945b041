"""The points of the roto curves, bound to the skin."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack
from scipy.spatial import KDTree

from ...arrays import Floats, Sparse
from ...footage.curves import Curve
from .outlines import Outline
from .view import View


@dataclass(frozen=True)
class Marks:
    """One for each point of a curve."""

    spots: Sparse  # (P, N), on the patch's vertices
    offsets: Floats  # (P, 3): from there to where the calibration saw the point
    corner: int  # the point at the corner on the character's left

    def positions(self, skin: Floats) -> Floats:
        return self.spots @ skin + self.offsets


def left_corner(curve: Curve, across: Floats) -> int:
    """across: (2,), the way to the character's left in the picture."""
    return len(curve.points) // 2 if curve.drawn else int((curve.points[2:-1] @ across).argmax()) + 2


def chord_frame(points: Floats, corner: int) -> tuple[Floats, Floats]:
    """How far each point is from the first to the one at the other corner, 0 to 1; and the way down, (2,)."""
    chord = points[corner] - points[0]
    length = max(float(np.linalg.norm(chord)), 1e-9)
    return (points - points[0]) @ chord / length**2, np.array([-chord[1], chord[0]]) / length


def counterparts(curve: Curve, outline: Outline, across: Floats, seen: Floats) -> Marks:
    """The places on the rig's outline that are as far from corner to corner as the curve's points are.

    seen: (N, 2), the patch in the picture, since a turn moves the middle of the lips towards one corner.
    """
    corner = left_corner(curve, across)
    along = chord_frame(curve.points, corner)[0][:, None]
    upper, lower = (edge.line[np.abs(chord_frame(edge.line @ seen, -1)[0] - along).argmin(1)] for edge in outline)
    return Marks(_joined(upper, lower, corner), np.zeros((len(along), 3)), corner)


def bind(curve: Curve, outline: Outline, corner: int, skin: Floats, view: View) -> Marks:
    """Each point goes to the nearest place of its own edge."""
    upper, lower = (edge.band[KDTree(view.project(edge.band @ skin)[0]).query(curve.points)[1]] for edge in outline)
    spots = _joined(upper, lower, corner)
    return Marks(spots, shortfalls(spots @ skin, curve.points, view), corner)


def shortfalls(positions: Floats, pixels: Floats, view: View) -> Floats:
    """The least displacements, (P, 3), that bring these positions to these pixels."""
    rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(view.projection[:, :3]).T
    to_eye = view.eye - positions
    return to_eye - rays * ((rays * to_eye).sum(1) / (rays**2).sum(1))[:, None]


def _joined(upper: Sparse, lower: Sparse, corner: int) -> Sparse:
    """A corner lies halfway between the edges, so that it follows neither alone."""
    middle = (upper + lower) / 2
    return vstack([middle[:1], upper[1:corner], middle[corner : corner + 1], lower[corner + 1 :]], "csr")
