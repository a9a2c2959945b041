"""A drawing of a face with its feature points, to show the artist where each belongs."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial import KDTree

from ..arrays import Floats
from ..face.feature_points import NAMES, REFERENCE

_AT = dict(zip(NAMES, REFERENCE[:, ::2].tolist()))
# The left half, as x and z in the canonical frame.
_STROKES = (
    [(0, 92), (45, 80), (70, 40), _AT["ear_front.L"], _AT["jaw_angle.L"], (28, -106), (0, -113)],
    [(73, 3), (84, 4), (83, -22), (69, -42)],
    [_AT["brow_inner.L"], (36, 25), _AT["brow_outer.L"]],
    [_AT["eye_inner.L"], _AT["lid_upper.L"], _AT["eye_outer.L"]],
    [_AT["eye_inner.L"], _AT["lid_lower.L"], _AT["eye_outer.L"]],
    [(8, 0), (11, -22), _AT["nose_wing.L"], (9, -43), (0, -45)],
    [_AT["upper_lip"], (8, -59), _AT["mouth_corner.L"]],
    [(0, -67.5), (12, -67.5), _AT["mouth_corner.L"]],
    [_AT["lower_lip"], (12, -76), _AT["mouth_corner.L"]],
)
_MIDDLE, _SIDE = np.array([0, -10]), 215  # mm


def diagram(chosen: str, size: int) -> Floats:
    """RGBA, (size, size, 4), bottom row first. The point of that name, if there is one, stands out."""
    pixels = (np.indices((size, size)).T + 0.5 - size / 2) * _SIDE / size + _MIDDLE
    halves = [make_interp_spline(np.linspace(0, 1, len(s)), s, 2)(np.linspace(0, 1, 400)) for s in _STROKES]
    dots = REFERENCE[:, ::2] + [(0, {"upper_lip_inner": 1.5, "lower_lip_inner": -1.5}.get(n, 0)) for n in NAMES]
    picture = np.full((size, size, 4), (0.12, 0.12, 0.12, 1), np.float32)
    for points, radius, colour in (
        (np.concatenate([half * (side, 1) for half in halves for side in (1, -1)]), 0.5, (0.6, 0.6, 0.6, 1)),
        (dots, 1.7, (0.4, 0.7, 1, 1)),
        (dots[np.equal(NAMES, chosen)], 3.5, (1, 0.55, 0.1, 1)),
    ):
        distances = KDTree(points).query(pixels, distance_upper_bound=10)[0]
        picture += (0.5 + (radius - distances) * size / _SIDE).clip(0, 1)[..., None] * (colour - picture)
    return picture
