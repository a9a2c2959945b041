"""How far the actor's lids and lips are apart, by the curves, and how far apart they seem when they are shut."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from ...arrays import Floats
from ...face.feature_points import NAMES, REFERENCE
from ...footage.curves import Curve
from .marks import chord_frame, left_corner

EYES, LIPS = ("eye.R", "eye.L"), "lips_inner"
MIDDLE = np.array([0.35, 0.5, 0.65])  # of the way from corner to corner: where a gap is measured
# A landmark model's points never quite meet. Closer than this, they stand for lips or lids that do.
_SHUT_LIPS, _SHUT_LIDS = 3.0, 0.42  # mm; a share of the eye's usual gap
_EYE_DISTANCE = REFERENCE[[NAMES.index("eye_inner.L"), NAMES.index("eye_outer.L")], 0].sum()

Clip = Mapping[int, Mapping[str, Curve]]  # each frame's curves, in the picture's pixels


def gap(points: Floats, corner: int) -> float:
    """Between the edges of a loop, about its middle, in its own units. Negative if they have crossed."""
    along, down = chord_frame(points, corner)
    edges = np.arange(corner + 1), np.r_[corner : len(points), 0]
    upper, lower = (
        np.interp(MIDDLE, np.sort(along[edge]), (points[edge] @ down)[np.argsort(along[edge])]) for edge in edges
    )
    return float(np.mean(lower - upper))


def life_size(curves: Mapping[str, Curve]) -> dict[str, tuple[Floats, int]]:
    """Each curve's points, in mm from between the eyes with Y down, and its left corner. Empty without both eyes."""
    if not curves.keys() >= set(EYES):
        return {}
    right, left = (curves[name].points.mean(0) for name in EYES)
    x, y = across = left - right
    axes = _EYE_DISTANCE * np.array([(x, -y), (y, x)]) / max(across @ across, 1e-9)
    return {
        name: ((curve.points - (right + left) / 2) @ axes, left_corner(curve, across)) for name, curve in curves.items()
    }


def shut_gaps(clip: Clip) -> dict[str, float]:
    """In mm, for each opening that shuts in the clip: the gap that is left at the depth of a usual closure."""
    frames, shut = [life_size(clip[frame]) for frame in sorted(clip)], {}
    for name in (*EYES, LIPS):
        gaps = np.array([gap(*loops[name]) for loops in frames if name in loops])
        if len(gaps):
            closures, count = ndimage.label(gaps < (_SHUT_LIPS if name == LIPS else _SHUT_LIDS * np.median(gaps)))
            if count:
                shut[name] = max(float(np.median(ndimage.minimum(gaps, closures, range(1, count + 1)))), 0.0)
    return shut
