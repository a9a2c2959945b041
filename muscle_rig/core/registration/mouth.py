"""The line of the lips, and a displacement that opens it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..face.feature_points import NAMES, REFERENCE
from ..geometry.ramps import smoothstep
from ..geometry.smoothing import smoothed
from ..geometry.surface import Surface
from .apertures import PIXEL, Aperture, rim, run_about, trace
from .cards import middle_of, mouth_cards
from .parting import key_gaps, parting, widest
from .picture import Picture, steps, take_picture
from .skin import Skin, Spots

GAP = 8.0  # mm
_WIDEST = 130.0  # mm from the middle of a mouth to its corner
_NARROWEST = 12.0  # mm from the middle of a drawn mouth to its corner: the muscles need that much room
_ON_JAW = 0.65  # the share of a bone's skin that lies there; the corner of the mouth has half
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
        return _carded(skin, neutral)
    jaw_bones = _jaw_bones(skin, middle)
    opening = _opening(skin, middle, jaw_bones)
    centre = skin.sample(skin.points + opening, middle).mean(0)
    z = centre[2] + steps(-28, 24, PIXEL)
    picture = take_picture(skin, x, z, skin.points + opening)
    aperture = trace(picture, picture.pits(2), centre, GAP / 2)
    if aperture is None:  # a cartoon's may be as wide as its head
        wide = take_picture(skin, steps(-_WIDEST, _WIDEST, PIXEL), z, skin.points + opening)
        aperture = trace(wide, wide.pits(2), centre, GAP / 2)
    if aperture:
        return Mouth(aperture, middle, opening, jaw_bones)
    return _carded(skin, neutral) or Mouth(_seam(skin, picture, opening, centre), middle, opening, jaw_bones)


def guessed_jaw_weights(skin: Surface, lips: Floats) -> Floats:
    """Skin weights, (V,), for a jaw that nothing moves: what lies below the lips, (3,), and before the neck."""
    x, y, z = (skin.vertices - lips).T
    below = smoothed(skin, np.tanh((0.25 * (y - 15).clip(0) - z) / 2), 6)
    softness = 0.1 + 0.9 * smoothstep(np.hypot(x, y), 20, 45)
    return smoothstep(below / softness, -1, 1) * smoothstep(y - 0.8 * z, 135, 85)


def _carded(skin: Skin, picture: Picture) -> Mouth | None:
    """A mouth that is drawn on the skin. Nothing opens."""
    if not (cards := mouth_cards(skin)).any():
        return None
    level, half_width = middle_of(skin, cards)[2], max(np.abs(skin.points[cards, 0]).max(), _NARROWEST)
    line = (np.abs(picture.x) <= half_width)[:, None] & (np.abs(picture.z - level) <= PIXEL)
    if not line.any() or (aperture := rim(picture, line, "cards")) is None:
        return None
    column = len(aperture.upper.triangles) // 2
    middle = Spots(*map(np.array, zip(aperture.upper.at(column), aperture.lower.at(column))))
    return Mouth(aperture, middle, np.zeros_like(skin.points), np.zeros(len(skin.face.bone_names), bool))


def _jaw_bones(skin: Skin, middle: Spots) -> Bools:
    """Those of the middle of the lower lip. Where that is one of many, all that carry what lies on the jaw."""
    upper, lower = skin.spot_bones(middle)
    on_lip, lips, weights = lower - upper > 0.05, skin.locate(middle).mean(0), skin.face.skin_weights
    if not on_lip.any() or key_gaps(skin, middle).max(initial=0) > GAP:
        return on_lip
    _, y, z = (skin.points - lips).T
    in_mouth = np.linalg.norm(skin.points - lips - (0, 35, 0), axis=1) < 50
    on_jaw = np.where(skin.mask, guessed_jaw_weights(skin.surface, lips), in_mouth & (z < 0.1 * y - 3))
    # A row of teeth has no say in a bone that also moves skin.
    of_skin, of_all = skin.areas * skin.mask, skin.areas
    by_skin, by_all = ((areas * on_jaw) @ weights / (areas @ weights).clip(1e-30) for areas in (of_skin, of_all))
    return on_lip | (np.where(of_skin @ weights > 0, by_skin, by_all) > _ON_JAW)


def _opening(skin: Skin, middle: Spots, jaw_bones: Bools) -> Floats:
    lips = skin.locate(middle).mean(0)
    chin = take_picture(skin, np.zeros(1), lips[2] - np.array([20.0, 24, 28])).spots.at(0)
    chin = chin.at(np.flatnonzero(chin.triangles >= 0))
    gaps = key_gaps(skin, middle)
    if len(chin.triangles):  # keys that leave the chin behind open only the middle of the lips
        gaps = gaps * smoothstep(-skin.spot_motions(chin)[:, :, 2].mean(1) / gaps.clip(1e-3), 0.2, 0.5)
    swing = np.cross([1.0, 0, 0], skin.points - HINGE)
    if gaps.max(initial=0) > GAP or (gaps.max(initial=0) > 2 and not jaw_bones.any()):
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
    return rim(picture, wide[:, None] & (np.arange(len(picture.z)) == stretches.argmax(1)[:, None]), "sealed")
