"""The margins of the lids."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..geometry.surface import Surface
from .apertures import PIXEL, Aperture, trace
from .picture import steps, take_picture
from .skin import Skin


@dataclass(frozen=True)
class Eye:
    aperture: Aperture
    opening: Floats  # (V, 3): zero unless the lids are shut


def find_eye(skin: Skin, near: Floats, balls: Surface) -> Eye | None:
    x = np.sort(np.sign(near[0]) * steps(2, 2.3 * abs(near[0]), PIXEL))
    picture = take_picture(skin, x, near[2] + steps(-36, 36, PIXEL))
    aperture = trace(picture, picture.pits(3) | picture.covered_by(balls), near, 12)
    return Eye(aperture, np.zeros_like(skin.points)) if aperture else None
