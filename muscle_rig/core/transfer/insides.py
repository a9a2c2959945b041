"""What a head that was cut open gets: a mouth bag, lids that have a thickness, and a place for teeth and eyeballs.

Lengths are mm in the straightened frame. A rim is a closed loop of points, (N, 3), with the side of each, (N,): 1 on
the upper edge and -1 on the lower.
"""

import numpy as np

from ..arrays import Floats
from ..face.survey import Role, Survey
from ..geometry.ramps import smoothstep
from ..registration.average_head import round_eye

# From the lips inward: width, as a share of the mouth's; reach above and below; depth in the middle and at the corners.
_BAG = (
    (1.0, 0.3, 3, 2),
    (1.01, 1.4, 6, 4),
    (1.04, 4.5, 8.5, 6),
    (1.1, 11, 10, 8),
    (1.18, 17, 14, 13),
    (1.28, 20, 26, 24),
    (1.25, 19, 48, 42),
    (0.75, 10, 68, 58),
    (0.1, 1.5, 73, 62),
)
_TEETH_DEPTH = 10.5  # behind the middle of the cut
EYE_RADIUS = 13.0
_LID = 1.6  # its thickness
_LID_HEIGHT, _LID_REACH = 9.0, 20.0  # how far a shut lid is raised, and how far off that is felt


def bag_rings(rim: Floats, sides: Floats, room: float) -> Floats:
    """(R, N, 3). room: the share of its usual size."""
    middle, half_width = (rim[:, 0].max() + rim[:, 0].min()) / 2, np.ptp(rim[:, 0]) / 2
    across = (rim[:, 0] - middle) / half_width
    up = sides * np.sqrt((1 - across**2).clip(0))
    # Deeper rings forget the rim's ripples.
    smooth = np.c_[
        rim[:, 0], np.polynomial.polynomial.polyval(across, np.polynomial.polynomial.polyfit(across, rim[:, 1:], 2)).T
    ]
    rings = []
    for number, (width, height, depth, corner_depth) in enumerate(_BAG):
        start = rim + (smooth - rim) * min(number / 3, 1)
        rings.append(
            start
            + room * np.c_[(width - 1) * half_width * across, depth * up**2 + corner_depth * across**2, height * up]
        )
    return np.array(rings)


def placed_teeth(points: Floats, line: Floats, source: Survey, room: float) -> Floats:
    """points: of the source's teeth or tongue. line: between the target's lips. room: a share of their size."""
    front = source.features["upper_lip_inner"].copy()
    front[1] = source.face.neutral[source.roles == Role.UPPER_TEETH, 1].min() - _TEETH_DEPTH
    return line[len(line) // 2] + room * (points - front)


def eyeball_centre(outline: Floats, skin: Floats, is_shut: bool) -> Floats:
    """As far forward as the lids allow. outline: of the opening. skin: vertices near it, without the eye's own."""
    centre = (outline.min(0) + outline.max(0)) / 2
    centre[2] += 0.45 * _LID_HEIGHT if is_shut else 0.5
    points = np.r_[outline, skin[np.abs(skin[:, 1] - centre[1]) < EYE_RADIUS]]
    left = (EYE_RADIUS + _LID) ** 2 - np.square(points - centre)[:, ::2].sum(1)
    centre[1] = np.quantile((points[:, 1] + np.sqrt(left.clip(0)))[left > 0], 0.97)
    return centre


def lid_rings(rim: Floats, centre: Floats) -> Floats:
    """From the margin onto the eyeball, and round it to the back; (R, N, 3)."""
    offsets = rim - centre
    around = np.arctan2(offsets[:, 2], offsets[:, 0])
    start = np.arctan2(np.hypot(offsets[:, 0], offsets[:, 2]), -offsets[:, 1])
    rings = []
    for share in 0, 0.1, 0.25, 0.5, 0.75, 0.97:
        ways = round_eye(start + (np.pi - start) * share, around)
        rings.append(centre + (EYE_RADIUS + 0.3 + 1.5 * (share > 0.2)) * ways)
    return np.array(rings)


def raised_lid(points: Floats, from_edges: Floats, line: Floats, centre: Floats) -> Floats:
    """The skin with its upper lid turned up round the eyeball. from_edges: (2, V), along the skin, the upper first."""
    across = (2 * points[:, 0] - line[0, 0] - line[-1, 0]) / (line[-1, 0] - line[0, 0])
    depths, heights = (np.interp(points[:, 0], line[:, 0], line[:, axis]) for axis in (1, 2))
    distances = np.hypot(points[:, 1] - depths, points[:, 2] - heights)
    share = smoothstep(distances, _LID_REACH, 0) * (from_edges[0] < from_edges[1])
    angles = _LID_HEIGHT / (EYE_RADIUS + _LID) * (1 - across**2).clip(0) ** 0.8 * share
    _, y, z = (points - centre).T
    turned = np.c_[0 * y, y * np.cos(angles) + z * np.sin(angles), z * np.cos(angles) - y * np.sin(angles)]
    return points + turned - np.c_[0 * y, y, z]
