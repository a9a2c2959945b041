"""The skin of an average adult, in the canonical frame, drawn through the reference feature points.

It is a grid round the head, with blocks cut out and filled by rings for the mouth, eyes and ears.
"""

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..arrays import Floats, Ints
from ..geometry.lofting import Loft

EYE_CENTRE = np.array([31.5, 8.5, 0.5])
EYE_RADIUS = 12.8
EYE_HALF_WIDTH = 13.5
LID_HEIGHTS = (4.8, 3.8)  # of the upper margin above the centre, and the lower below it
MOUTH_HALF_WIDTH = 24.8

# Level sections: height, front, back, half width, squareness of the front, and how far the section rises at the
# sides, which draws the jaw line.
_SECTIONS = np.array([
    (-165, 52, 152, 58, 2.0, 0),
    (-140, 43, 146, 54, 2.0, 6),
    (-124, 33, 144, 52, 2.0, 20),
    (-118, 21, 144, 51.5, 1.9, 26),
    (-116, 4, 144, 52, 1.7, 29),
    (-114, -8, 144, 54, 1.7, 31),
    (-111, -14, 144, 57.5, 1.75, 33),
    (-106, -18.5, 145, 59.5, 1.8, 33),
    (-98, -20, 146, 61, 1.85, 29),
    (-88, -19, 147, 63, 1.95, 24),
    (-68, -20, 151, 66, 2.05, 15),
    (-49, -19.5, 158, 70, 2.15, 7),
    (-26, -15, 167, 74, 2.4, 0),
    (0, -12, 173, 76, 2.3, 0),
    (21, -17, 175, 77, 2.25, 0),
    (45, -16, 173, 77, 2.25, 0),
    (72, -9, 163, 70, 2.2, 0),
    (92, 8, 147, 56, 2.1, 0),
    (106, 37, 122, 33, 2.0, 0),
])  # fmt: skip
_CROWN = (0, 80, 112)
_WIDEST_Y = 72
_ROWS = (
    -165, -140, -124, -118, -116, -114, -111, -106, -100, -94, -88, -81, -74, -68, -61, -55, -49, -44, -41, -38, -35,
    -31, -26, -20, -14, -6, 1, 8, 16, 22, 29, 38, 49, 60, 72, 83, 92, 100, 106,
)  # fmt: skip
_COLUMNS = (0, 3, 6, 9, 12.5, 16, 20, 24, 28.5, 33, 39, 46, 54, 63, 74, 87, 94, 102, 120, 140, 160, 180)  # degrees

# Rings from the cheeks over the lips into the mouth bag: half width, reach above and below the line of the lips,
# y above, below and at the corner, and how pointed the corner is.
_MOUTH_RINGS = (
    (30.5, 13.5, 15.5, -25.5, -21, -10, 1.0),
    (27.5, 8.5, 10.5, -29, -26, -12, 1.4),
    (26, 5, 6, -29.3, -27.8, -12.7, 1.5),
    (25.2, 2, 2.2, -27.3, -26.8, -13, 1.4),
    (MOUTH_HALF_WIDTH, 0.4, 0.4, -24, -24, -11.8, 1.0),
    (25, 1.2, 1.2, -20, -20, -9, 1.0),
    (26, 4.5, 4.5, -17.5, -16.5, -6, 1.0),
    (27.5, 11, 11, -16, -14, -3, 0.9),
    (29, 18, 18, -12, -9, 3, 0.7),
    (31, 21, 20, 2, 3, 15, 0.6),
    (30, 19, 18, 26, 26, 34, 0.6),
    (18, 10, 10, 46, 46, 48, 0.8),
)
# Rings from the orbit to the margin of the lids: half width, reach above and below, y above and below, y at the
# inner and outer corner, and the least distance from the eyeball.
_EYE_RINGS = (
    (17.8, 11.8, 10.5, -7, -5.5, -6.5, 3.5, 3.8),
    (15.4, 8, 6.8, -5.5, -5, -4.2, 3, 3.2),
    (EYE_HALF_WIDTH, *LID_HEIGHTS, -6, -5, -3, 3, 2.6),
)
_SOCKET_RADIUS = EYE_RADIUS + 1.0


def line_of_lips(x: Floats) -> Floats:
    """The height of the slit between the lips."""
    return -67.5 - 1.5 * np.minimum((x / MOUTH_HALF_WIDTH) ** 2, 1)


def skin() -> tuple[Floats, Ints]:
    """Points and triangles; open at the neck."""
    mesh = Loft()
    grid = mesh.add(_grid_points())
    cut = np.zeros((len(_ROWS) - 1, len(_COLUMNS) - 1), bool)

    def cut_out(bottom: int, top: int, near: int, far: int) -> tuple[Ints, Ints, Ints, Ints]:
        """Returns the block's border, anticlockwise from its lower corner nearest the midline."""
        r0, r1, c0, c1 = _ROWS.index(bottom), _ROWS.index(top), _COLUMNS.index(near), _COLUMNS.index(far)
        cut[r0:r1, c0:c1] = True
        return grid[r0, c0:c1], grid[r0:r1, c1], grid[r1, c1:c0:-1], grid[r1:r0:-1, c0]

    below, beside, above, midline = cut_out(-88, -49, 0, 33)
    _add_mouth(mesh, np.r_[below, beside, above, midline[0]])
    below, outer, above, inner = cut_out(-14, 16, 9, 46)
    _add_eye(mesh, np.roll(np.r_[outer, above, inner, below], -(len(outer) // 2)))
    _add_ear(mesh, np.concatenate(cut_out(-38, 1, 87, 102)))
    for r, c in np.argwhere(~cut):
        mesh.quad(grid[r, c], grid[r, c + 1], grid[r + 1, c + 1], grid[r + 1, c])
    mesh.loft(grid[-1], [], closed=False, pole=_CROWN)
    return mesh.mirrored()


def _grid_points() -> Floats:
    """(rows, columns, 3)."""
    level, angle = np.meshgrid(np.array(_ROWS, float), np.radians(_COLUMNS), indexing="ij")
    front, back, width, squareness, rise = np.moveaxis(
        PchipInterpolator(_SECTIONS[:, 0], _SECTIONS[:, 1:])(level), -1, 0
    )
    in_front = angle < np.pi / 2
    x = width * np.sin(angle)
    forward = (1 - np.sin(angle) ** squareness) ** (1 / squareness)
    y = _WIDEST_Y + np.where(in_front, (front - _WIDEST_Y) * forward, (_WIDEST_Y - back) * np.cos(angle))
    z = level + rise * np.interp(np.degrees(angle), (10, 30, 54, 74, 90, 180), (0, 0.15, 0.55, 0.95, 1, 0.6))
    return np.stack([x, y - in_front * _relief(x, z), z], -1)


def _relief(x: Floats, z: Floats) -> Floats:
    """How far nose, brows, orbits, cheeks and the muzzle stand out from the sections."""

    def bump(centre_x: float, centre_z: float, width: float, height: float) -> Floats:
        return np.exp(-(((x - centre_x) / width) ** 2) - ((z - centre_z) / height) ** 2)

    nose = np.interp(z, (-44, -41, -38, -35, -31, -26, -6, 5, 16), (0, 5, 16, 23, 26, 24, 10.5, 4.5, 0))
    nose_width = np.interp(z, (-41, -31, -14, 5), (9, 12.5, 11, 10))
    wings = 9 * np.exp(-(((x - 13) / 6.5) ** 4) - ((z + 35) / 6.5) ** 4)
    brow, orbit = 3.5 * bump(24, 21, 24, 8), -5 * bump(27, 2, 17, 12)
    cheek, muzzle = 3.5 * bump(42, -26, 16, 14), 4 * bump(0, -52, 17, 9)
    return nose * np.exp(-((x / nose_width) ** 2.4)) + wings + brow + orbit + cheek + muzzle


def _add_mouth(mesh: Loft, border: Ints) -> None:
    angle = np.linspace(-np.pi / 2, np.pi / 2, len(border))
    across, up = np.cos(angle), np.sin(angle)
    rings = []
    for width, above, below, y_above, y_below, y_corner, pointedness in _MOUTH_RINGS:
        x = width * across
        y = np.where(up > 0, y_above, y_below) * up**2 + y_corner * across**2
        rings.append(np.c_[x, y, line_of_lips(x) + np.where(up > 0, above, -below) * abs(up) ** pointedness])
    mesh.loft(border, rings, closed=False, pole=(0, 52, -68))


def _add_eye(mesh: Loft, border: Ints) -> None:
    angle = np.linspace(0, 2 * np.pi, len(border), endpoint=False)
    out, up = np.cos(angle), np.sin(angle)

    def on_ball(x: Floats, z: Floats, radius: float) -> Floats:
        return -np.sqrt(np.maximum(radius**2 - x**2 - z**2, 0))

    rings = []
    for width, above, below, y_above, y_below, y_inner, y_outer, clearance in _EYE_RINGS:
        x, z = width * out, np.where(up > 0, above, below) * up
        y = np.where(up > 0, y_above, y_below) * up**2 + np.where(out > 0, y_outer, y_inner) * out**2
        rings.append(np.c_[x, np.minimum(y - EYE_CENTRE[1], on_ball(x, z, EYE_RADIUS + clearance)), z])
    x, z = rings[-1][:, 0], rings[-1][:, 2]
    margin, azimuth = np.arcsin(np.hypot(x, z) / _SOCKET_RADIUS), np.arctan2(z, x)
    for depth in (0, 0.07, 0.15, 0.3, 0.5, 0.75):
        # Deeper rings are spaced evenly round the ball, and stand further off it because their chords are longer.
        turn = azimuth + np.angle(np.exp(1j * (angle - azimuth))) * min(3 * depth, 1)
        rings.append((_SOCKET_RADIUS + 2 * depth) * round_eye(margin + (np.pi - margin) * depth, turn))
    mesh.loft(border, EYE_CENTRE + rings, closed=True, pole=EYE_CENTRE + np.array([0, _SOCKET_RADIUS + 2, 0]))


def round_eye(from_gaze: Floats, azimuth: Floats) -> Floats:
    """Unit vectors at an angle from straight ahead, (N, 3)."""
    from_gaze, azimuth = np.broadcast_arrays(from_gaze, azimuth)
    return np.c_[np.sin(from_gaze) * np.cos(azimuth), -np.cos(from_gaze), np.sin(from_gaze) * np.sin(azimuth)]


def _add_ear(mesh: Loft, border: Ints) -> None:
    root = mesh.points[border]
    centre = root.mean(0)
    around = (root - centre) / np.ptp(root, axis=0)
    angle = np.arctan2(around[:, 2], around[:, 1])
    back, up = np.cos(angle), np.sin(angle)

    def ring(lift: float, flare: float, shift: float, half_width: float, half_height: float) -> Floats:
        x = root[:, 0] + lift + flare * back
        return np.c_[x, centre[1] + shift + half_width * back, centre[2] + half_height * up]

    rings = [ring(2, 0, 0, 8, 18), ring(8, 3, 5, 14, 26), ring(12, 4, 4, 13, 24), ring(8, 3, 1, 7, 15)]
    mesh.loft(border, rings, closed=True, pole=centre + np.array([4, -1, 0]))
