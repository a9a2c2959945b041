"""Shape keys as smooth fields over the skin. Like a sculptor's, they take no care of volume or contact."""

import numpy as np
from scipy.spatial.transform import Rotation

from muscle_rig.core.registration.average_head import (
    EYE_CENTRE,
    EYE_HALF_WIDTH,
    LID_HEIGHTS,
    MOUTH_HALF_WIDTH,
    line_of_lips,
)

_JAW_HINGE = np.array([0, 62, -18])
_JAW_TURN = Rotation.from_euler("x", 14, degrees=True)
_LIPS_MEET = 0.3  # the share of the jaw's motion that the upper lip follows in mouthClose


def jaw_opening(points):
    """The displacement of points that are fixed to the jaw, at jawOpen 1."""
    return _JAW_TURN.apply(points - _JAW_HINGE) + _JAW_HINGE - points


def skin_keys(points):
    """Each key's displacement of the skin, (V, 3), by its ARKit name."""
    x, y, z = points.T
    height = z - line_of_lips(x)
    # The elliptic angle with foci at the corners of the mouth jumps across the slit and is smooth everywhere else.
    upness = np.sin(np.arccosh((abs(x) + 1j * height) / MOUTH_HALF_WIDTH).imag)
    lower = 0.5 - 0.5 * np.tanh(2.5 * upness) / np.tanh(2.5)
    on_jaw = lower * _fade(z, -58, -25) * _fade(y, 45, 95) * _fade(z - 0.4 * y, -128, -160)
    jaw_open = on_jaw[:, None] * jaw_opening(points)

    mouth = _fade(abs(x), 24, 52) * _fade(abs(height), 10, 30) * _fade(y, -8, 24)
    lips = _fade(abs(x), 14, 34) * _fade(abs(height), 8, 22) * _fade(y, -14, 4)
    cheeks = _fade(np.linalg.norm(np.c_[abs(x), y, z] - (44, 10, -66), axis=1), 8, 36)
    brows = _fade(abs(x), 14, 48) * _fade(z, 26, 70) * _fade(z, 20, 7) * _fade(y, -4, 8)
    return {
        "jawOpen": jaw_open,
        **_both_sides("mouthSmile", _left_smile, points),
        "mouthPucker": _field(mouth, -0.42 * x, -6, 0),
        "mouthFunnel": _field(mouth, -0.2 * x, -2, 0) + _field(lips, 0, -4, 4 * upness),
        "mouthPress": _field(lips, 0.04 * x, 1, -0.35 * height),
        # As in ARKit, it brings the lips together again when jawOpen has the same weight.
        "mouthClose": (mouth * (_LIPS_MEET - on_jaw))[:, None] * jaw_opening(points),
        "mouthRollLower": _field(lips * lower, 0, 4 + 0.15 * height, -0.3 * (y + 18)),
        **_both_sides("eyeBlink", _left_blink, points),
        "browInnerUp": _field(brows, 0, 0, 6),
        "cheekPuff": _field(cheeks, 8 * np.tanh(x / 15), -4, 0),
    }


def _left_smile(points):
    reach = _fade(np.linalg.norm((points - (30, -8, -64)) / (1, 1.1, 1), axis=1), 4, 44)
    return _field(reach, 7, 5, 8)


def _left_blink(points):
    """The upper lid slides down round the eyeball."""
    x, y, z = (points - EYE_CENTRE).T
    radius, elevation = np.hypot(y, z), np.arctan2(z, -y)
    openness = np.sqrt(np.maximum(1 - (x / EYE_HALF_WIDTH) ** 2, 0))
    gap = sum(np.arcsin(np.minimum(height * openness / radius, 1)) for height in LID_HEIGHTS)
    turn = 0.96 * gap * (z > 1e-6) * _fade(radius, 16, 21) * _fade(elevation, 0.5, 2.6)
    lowered = radius * np.array([-np.cos(elevation - turn), np.sin(elevation - turn)])
    return _field(turn > 0, 0, lowered[0] - y, lowered[1] - z)


def _both_sides(name, left_key, points):
    mirror = np.array([-1, 1, 1])
    return {f"{name}Left": left_key(points), f"{name}Right": left_key(points * mirror) * mirror}


def _field(weight, x, y, z):
    return np.c_[weight * x, weight * y, weight * z]


def _fade(value, full, none):
    """Falls smoothly from 1 at `full` to 0 at `none`."""
    t = np.clip((value - none) / (full - none), 0, 1)
    return t * t * (3 - 2 * t)
