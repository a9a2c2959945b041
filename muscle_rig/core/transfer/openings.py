"""The mouth and the eyes of a face, found from its shape alone."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Bools, Floats
from ..face.feature_points import NAMES, SIDES
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface
from ..registration.apertures import Aperture
from ..registration.apertures import rim as outline
from ..registration.eyeballs import eyeballs
from ..registration.eyes import find_eye
from ..registration.mouth import find_mouth
from ..registration.picture import steps, take_picture
from ..registration.skin import Skin
from .rims import MOUTH, PAIRS, Rim, detour, rim_of
from .target import stretch_of

_PIXEL = 0.15  # mm


@dataclass(frozen=True)
class Opening:
    aperture: Aperture
    rim: Rim
    displacement: Floats  # (V, 3): parts the edges


def find_openings(skin: Skin, near: Floats) -> dict[str, Opening]:
    """Those that are not sealed. near: (28, 3), about where the feature points are."""
    points = dict(zip(NAMES, near))
    balls = Surface(skin.points, skin.face.triangles[find_balls(skin)[skin.face.triangles].all(1)])
    holes = {
        MOUTH: find_mouth(skin, (points["upper_lip_inner"] + points["lower_lip_inner"]) / 2, 18),
        **{
            side: find_eye(skin, (points["lid_upper" + side] + points["lid_lower" + side]) / 2, balls) for side in SIDES
        },
    }
    found = {}
    for name, hole in holes.items():
        if hole and hole.aperture and not hole.aperture.sealed:
            rim = rim_of(skin, _inner_edge(skin, hole.aperture, hole.opening, balls) or hole.aperture)
            ends = ("mouth_corner.R", "mouth_corner.L") if name == MOUTH else ("eye_inner" + name, "eye_outer" + name)
            is_wide = rim.width > 0.5 * np.linalg.norm(points[ends[0]] - points[ends[1]])  # not a flaw of a scan
            # Across a crease the way is short. Across a cut it leads round a corner, or through a bag.
            if is_wide and (detour(skin, hole.aperture) > 0.4 * rim.width or _shows_a_ball(skin, rim, balls)):
                found[name] = Opening(hole.aperture, rim, hole.opening)
    return found


def find_balls(skin: Skin) -> Bools:
    """The eyeballs, (V,). They may be round on the face as it is, or have been squashed with it."""
    return eyeballs(skin) | eyeballs(skin.reframed(np.diag([*stretch_of(skin), 1])))


def _inner_edge(skin: Skin, traced: Aperture, opening: Floats, balls: Surface) -> Aperture | None:
    """Where lips or lids end as seen from the front: sharper than their margin, a steep wall that ends in creases."""
    posed = skin.points + opening
    margin = np.r_[skin.sample(posed, traced.upper), skin.sample(posed, traced.lower)]
    x, z = (steps(margin[:, axis].min() - 2, margin[:, axis].max() + 2, _PIXEL) for axis in (0, 2))
    picture = take_picture(skin, x, z, posed)
    labels = ndimage.label(picture.pits(1.5) | picture.covered_by(balls))[0]
    largest = labels == np.bincount(labels[labels > 0], minlength=1).argmax()
    return outline(picture, largest, "open") if largest.any(1).mean() > 0.5 else None


def _shows_a_ball(skin: Skin, rim: Rim, balls: Surface) -> bool:
    """A sculpt's skin may run on just behind its eyeball."""
    middle = rim.edges(skin.points)[:, PAIRS // 2].mean(0, keepdims=True)[:, ::2]
    return bool(first_hits(balls, middle)[2][0] < first_hits(skin.surface, middle)[2][0])
