"""The line of the lips is where keys or bones part neighbouring skin."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from .apertures import PIXEL, Aperture, trace
from .feature_points import NAMES, REFERENCE
from .picture import Picture, steps, take_picture
from .skin import Skin, Spots

GAP = 8.0  # mm
HINGE = REFERENCE[NAMES.index("ear_front.L")] * (0, 1, 1) + (0, -10, -5)


@dataclass(frozen=True)
class Mouth:
    aperture: Aperture | None  # None if the lips are sealed, so that keys only stretch them
    middle: Spots  # (2,): the upper and the lower lip, on the midline
    opening: Floats  # (V, 3)
    jaw_bones: Bools  # (B,): those that carry the lower lip


def parting(skin: Skin, picture: Picture, pit_depth: float, bone_swing: float) -> Spots | None:
    """The two neighbours on the midline that are drawn furthest apart, the higher first.

    bone_swing: how far a bone is taken to move its skin.
    """
    column = int(np.abs(picture.x).argmin())
    rows = np.flatnonzero(np.isfinite(picture.depths[column]) & ~picture.pits(pit_depth)[column])
    if len(rows) < 2:
        return None
    spots = picture.spots.at(column, rows)
    by_keys = np.diff(skin.spot_motions(spots)[:, :, 2]).clip(0)
    by_bones = bone_swing * np.diff(skin.spot_bones(spots), axis=0).T
    # Where the chin hides the neck, they too are neighbours in the picture, but far apart in depth.
    level = np.abs(np.diff(picture.depths[column, rows])) < 4 * pit_depth
    scores = np.square(np.r_[by_keys, by_bones]).sum(0) * level
    best = int(scores.argmax())
    return spots.at(np.array([best + 1, best])) if scores[best] > (pit_depth / 100) ** 2 else None


def find_mouth(skin: Skin, near: Floats) -> Mouth | None:
    x, z = steps(-60, 60, PIXEL), near[2] + steps(-30, 22, PIXEL)
    middle = parting(skin, take_picture(skin, x, z), 4, bone_swing=15)
    if middle is None:
        return None
    opening, jaw_bones = _opening(skin, middle)
    picture = take_picture(skin, x, z, skin.points + opening)
    aperture = trace(picture, picture.pits(2), skin.sample(skin.points + opening, middle).mean(0), GAP)
    return Mouth(aperture, middle, opening, jaw_bones)


def _opening(skin: Skin, middle: Spots) -> tuple[Floats, Bools]:
    upper, lower = skin.spot_bones(middle)
    jaw_bones = lower - upper > 0.05
    turn = np.cross([1.0, 0, 0], skin.points - HINGE) * (skin.face.skin_weights @ jaw_bones.astype(float))[:, None]
    gaps = -np.diff(skin.spot_motions(middle)[:, :, 2]).ravel()
    if gaps.max() < 25 * (lower - upper)[jaw_bones].sum():
        opening = turn
    else:
        # Nearly all of it is the widest key; a left and a right key of equal effect share alike.
        opening = skin.displacement((gaps.clip(0) / gaps.max()) ** 6)
    upper, lower = skin.sample(opening, middle)
    return opening * GAP / (upper[2] - lower[2]), jaw_bones
