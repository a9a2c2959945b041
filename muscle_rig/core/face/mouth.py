"""The line of the lips, and a displacement that opens it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface
from .apertures import PIXEL, Aperture, rim, run_about, trace
from .feature_points import NAMES, REFERENCE
from .parting import key_gaps, parting, widest
from .picture import Picture, steps, take_picture
from .skin import Skin, Spots
from .smoothing import smoothed

GAP = 8.0  # mm
HINGE = REFERENCE[NAMES.index("ear_front.L")] * (0, 1, 1) + (0, -10, -8)


@dataclass(frozen=True)
class Mouth:
    aperture: Aperture | None
    middle: Spots  # (2,): the upper and the lower lip, on the midline
    opening: Floats  # (V, 3)
    jaw_bones: Bools  # (B,): those that carry the lower lip


def find_mouth(skin: Skin, near: Floats, reach: float) -> Mouth | None:
    """The lips that meet within reach of a point's height."""
    x = steps(-70, 70, PIXEL)
    neutral = take_picture(skin, x, near[2] + steps(-reach, reach, PIXEL))
    middle = parting(skin, neutral, 0, 1)
    if middle is None:
        return None
    upper, lower = skin.spot_bones(middle)
    jaw_bones = lower - upper > 0.05
    opening = _opening(skin, middle, jaw_bones)
    centre = skin.sample(skin.points + opening, middle).mean(0)
    z = centre[2] + steps(-28, 24, PIXEL)
    picture = take_picture(skin, x, z, skin.points + opening)
    aperture = trace(picture, picture.pits(2), centre, GAP / 2) or _seam(skin, picture, opening, centre)
    return Mouth(aperture, middle, opening, jaw_bones)


def guessed_jaw_weights(skin: Surface, lips: Floats) -> Floats:
    """Skin weights, (V,), for a jaw that nothing moves: what lies below the lips, (3,), and before the neck."""
    x, y, z = (skin.vertices - lips).T
    below = smoothed(skin, np.tanh((0.25 * (y - 15).clip(0) - z) / 2), 6)
    softness = 0.1 + 0.9 * smoothstep(np.hypot(x, y), 20, 45)
    return smoothstep(below / softness, -1, 1) * smoothstep(y - 0.8 * z, 135, 85)


def _opening(skin: Skin, middle: Spots, jaw_bones: Bools) -> Floats:
    lips = skin.locate(middle).mean(0)
    chin = take_picture(skin, np.zeros(1), lips[2] - np.array([20.0, 24, 28])).spots.at(0)
    chin = chin.at(np.flatnonzero(chin.triangles >= 0))
    gaps = key_gaps(skin, middle)
    if len(chin.triangles):  # keys that leave the chin behind open only the middle of the lips
        gaps = gaps * smoothstep(-skin.spot_motions(chin)[:, :, 2].mean(1) / gaps.clip(1e-3), 0.2, 0.5)
    swing = np.cross([1.0, 0, 0], skin.points - HINGE)
    if gaps.max() > GAP or (gaps.max() > 2 and not jaw_bones.any()):
        opening = skin.displacement(widest(gaps))
    elif jaw_bones.any():
        opening = swing * (skin.face.skin_weights @ jaw_bones.astype(float))[:, None]
    else:
        opening = swing * (guessed_jaw_weights(skin.surface, lips) * skin.mask)[:, None]
    upper, lower = skin.sample(opening, middle)
    # Sealed lips are stretched over more than their middle; the lower one must not drop much further than the gap.
    return opening * GAP / max(upper[2] - lower[2], -0.7 * lower[2], 1e-3)


def _seam(skin: Skin, picture: Picture, opening: Floats, centre: Floats) -> Aperture | None:
    """Sealed lips: the band that the opening stretches most."""
    stretches = np.diff(skin.sample(opening, picture.spots)[:, :, 2], append=np.nan) / PIXEL
    stretches = np.where(np.abs(picture.z - centre[2]) < GAP, stretches, 0) * np.isfinite(picture.depths)
    peaks, middle = stretches.max(1), len(picture.x) // 2
    wide = run_about(peaks > 0.7 * peaks[middle], middle)
    return rim(picture, wide[:, None] & (np.arange(len(picture.z)) == stretches.argmax(1)[:, None]), sealed=True)
