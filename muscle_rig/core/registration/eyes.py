"""The margins of the lids."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface
from .apertures import PIXEL, Aperture, largest_near, rim, run_about, trace
from .cards import eye_cards
from .parting import key_gaps, parting, widest
from .picture import Picture, steps, take_picture
from .skin import Skin

SHUT = 3.0  # mm: lids closer than this are opened
GAP = 7.0  # mm


@dataclass(frozen=True)
class Eye:
    aperture: Aperture
    opening: Floats  # (V, 3): zero unless the lids are shut


def find_eye(skin: Skin, near: Floats, balls: Surface) -> Eye | None:
    """The opening near a point; else the one that a key opens; else cards; else what a blink sweeps over."""
    side = np.sign(near[0])
    x, z = np.sort(side * steps(1, 2.4 * abs(near[0]), PIXEL)), near[2] + steps(-40, 40, PIXEL)

    def opening_in(picture: Picture) -> Aperture | None:
        # The edge of a lid is a wall, and the rim is at its top, with or without an eyeball.
        walls = picture.depths > ndimage.minimum_filter1d(picture.depths, 3) + 2 * PIXEL
        pits = ndimage.binary_dilation(picture.pits(3) | picture.covered_by(balls), np.ones((1, 3)), 3, walls)
        return trace(picture, pits, near, 10)

    neutral, still = take_picture(skin, x, z), np.zeros_like(skin.points)
    aperture = opening_in(neutral)
    if aperture and np.quantile(aperture.gaps(skin, skin.points), 0.7) > SHUT:
        return Eye(aperture, still)

    lids = parting(skin, take_picture(skin, x, near[2] + steps(-14, 14, PIXEL)), near[0], 1)
    if lids is not None and (gaps := key_gaps(skin, lids)).max(initial=0) > SHUT:
        opening = skin.displacement(widest(gaps)) * smoothstep(
            side * skin.points[:, :1], -5, 5
        )  # one key may open both
        opening = opening * GAP / max(GAP, float(widest(gaps) @ gaps))
        if opened := opening_in(take_picture(skin, x, z, skin.points + opening)):
            return Eye(opened, opening)
    aperture = aperture or _carded(skin, neutral, near) or _swept(skin, neutral, near)
    return Eye(aperture, still) if aperture else None


def _carded(skin: Skin, picture: Picture, near: Floats) -> Aperture | None:
    """The outline of the largest patch of cards."""
    if not (cards := eye_cards(skin)).any():
        return None
    lifted = Surface(skin.points - (0, SHUT, 0), skin.face.triangles[cards[skin.face.triangles].all(1)])
    patch = largest_near(picture, picture.covered_by(lifted) & np.isfinite(picture.depths), near, 15)
    return None if patch is None else rim(picture, patch, "cards")


def _swept(skin: Skin, picture: Picture, near: Floats) -> Aperture | None:
    """The margin of the upper lid is what a blink moves furthest, and it lands on the lower."""
    about = np.flatnonzero(skin.mask & (np.linalg.norm(skin.points - near, axis=1) < 15))
    deepest = -skin.motions(about)[:, :, 2].min(1, initial=0)
    if deepest.max(initial=0) < SHUT:
        return None
    blink = skin.displacement((deepest == deepest.max()).astype(float))
    drops = -skin.sample(blink, picture.spots)[:, :, 2] * np.isfinite(picture.depths)
    tops, heights = picture.z[drops.argmax(1), None], drops.max(1)
    wide = run_about(heights > 0.15 * heights.max(), int(heights.argmax()))
    return rim(picture, wide[:, None] & (picture.z < tops) & (picture.z > tops - heights[:, None] - PIXEL), "sealed")
