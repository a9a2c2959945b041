"""The 28 feature points. Their order is part of the stored format; right and left are the character's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..geometry.surface import unit

# Where they lie on an average adult. This defines the canonical frame: millimetres, origin between the eyes,
# +X the character's left, -Y forward, +Z up.
_MIDLINE = {
    "forehead": (0, -9, 72),
    "nasion": (0, -18, 5),
    "nose_tip": (0, -42, -31),
    "upper_lip": (0, -29, -59),
    "upper_lip_inner": (0, -24, -67),
    "lower_lip_inner": (0, -24, -68),
    "lower_lip": (0, -26, -78),
    "chin": (0, -16, -109),
}
_LEFT = {
    "brow_inner": (13, -18, 21),
    "brow_outer": (54, 4, 18),
    "eye_inner": (18, -3, -1),
    "eye_outer": (45, 3, 0),
    "lid_upper": (32, -6, 5),
    "mouth_corner": (25, -13, -69),
    "lid_lower": (32, -4, -3),
    "nose_wing": (18, -18, -38),
    "ear_front": (73, 68, -14),
    "jaw_angle": (58, 52, -75),
}
_PAIRS = {name + side: (sign * x, y, z) for name, (x, y, z) in _LEFT.items() for side, sign in ((".R", -1), (".L", 1))}

NAMES = (*_MIDLINE, *_PAIRS)
REFERENCE = np.array([*_MIDLINE.values(), *_PAIRS.values()], float)
SIDES = {".R": -1, ".L": 1}
# The points that every face has and shows plainly. The frame rests on these alone.
CENTRAL = tuple(name for name in NAMES if not name.startswith(("forehead", "brow", "ear", "jaw")))


@dataclass(frozen=True)
class FeaturePoints:
    triangles: Ints  # (28,)
    barycentric: Floats  # (28, 3)
    inferred: Bools  # (28,): the mesh ends before this point, so it was inferred from the others
    positions: Floats  # (28, 3) on the neutral, canonical; off the mesh where inferred

    def __getitem__(self, name: str) -> Floats:
        return self.positions[NAMES.index(name)]


def opposite(name: str) -> str:
    """The point or muscle on the other side; for one on the midline, itself."""
    return name[:-2] + {".L": ".R", ".R": ".L"}.get(name[-2:], name[-2:])


def midplane(points: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """The unit normal of the plane between right and left, and a point on it. A few misplaced points do not tilt it."""
    left, right = (np.array([points[name] for name in NAMES if name.endswith(side)]) for side in (".L", ".R"))
    normal = unit(np.median(unit(left - right), axis=0))
    return normal, normal * np.median((left + right) / 2 @ normal)
