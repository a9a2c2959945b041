"""The feature points that only the shape of the skin shows: nose, borders of the lips, chin and ears."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from .apertures import PIXEL
from .picture import from_side, steps, take_picture
from .skin import Skin


def midline_points(skin: Skin, eye_level: float, upper_lip: float, lower_lip: float) -> dict[str, Floats]:
    """The arguments are heights; those of the lips are of their inner edges."""
    unit = (eye_level - upper_lip) / 67  # a millimetre of an average face
    picture = take_picture(skin, np.zeros(1), steps(lower_lip - 65 * unit, eye_level + 25 * unit, PIXEL / 2))
    y, z = picture.depths[0], picture.z
    # Below the chin the rays go on to the neck or the chest.
    breaks = np.flatnonzero((np.diff(y.clip(max=1e6)) < -6) & (z[1:] < lower_lip - 22 * unit))
    y = np.where(np.arange(len(z)) > breaks.max(initial=-1), y, np.inf)
    found: dict[str, Floats] = {}

    def furthest(name: str, low: float, high: float, tilt: float, sign: int = 1) -> None:
        """The point that stands out most, or least, in a direction tilted up from forward by so many degrees."""
        rows = np.flatnonzero((z > low) & (z < high) & np.isfinite(y))
        if len(rows):
            heights = sign * (z[rows] * np.sin(np.radians(tilt)) - y[rows] * np.cos(np.radians(tilt)))
            heights -= ((2 * z[rows] - low - high) / (high - low)) ** 2  # on a flat, keep to the usual place
            level = np.average(z[rows], weights=np.exp((heights - heights.max()) / 0.25))
            found[name] = np.array([0, np.interp(level, z[rows], y[rows]), level])

    furthest("nose_tip", upper_lip + 18 * unit, eye_level - 12 * unit, 0)
    furthest("nasion", eye_level - 4 * unit, eye_level + 14 * unit, 5, -1)
    furthest("upper_lip", upper_lip + 2 * unit, upper_lip + 13 * unit, 15)
    furthest("lower_lip", lower_lip - 15 * unit, lower_lip - 2 * unit, -35)
    furthest("chin", lower_lip - 65 * unit, lower_lip - 20 * unit, -45)
    return found


def nose_wing(skin: Skin, tip: Floats, lip: Floats, side: int) -> Floats | None:
    """Where the side of the nose falls most steeply to the cheek. side: 1 for the left, -1 for the right."""
    height = tip[2] - lip[2]
    picture = take_picture(
        skin, side * steps(0.2 * height, 0.8 * height, PIXEL), tip[2] + steps(-0.3 * height, 0, PIXEL)
    )
    if not np.isfinite(picture.depths).all():
        return None
    falls = ndimage.gaussian_filter(np.gradient(picture.depths, axis=0), 0.8 / PIXEL)
    falls = (falls - ndimage.gaussian_filter1d(falls, 0.15 * height / PIXEL, axis=0)).clip(0)  # a cheek falls evenly
    weights = (falls * np.abs(picture.x)[:, None] ** 2) ** 4
    if weights.max() < 1e-6:
        return None
    return np.average(skin.locate(picture.spots).reshape(-1, 3), 0, weights.ravel())


def ear_front(skin: Skin, near: Floats) -> Floats | None:
    """Just before and above the hollow of the ear, which is a pit when seen from the side."""
    turn = from_side(near[0])
    centre = turn @ near
    picture = take_picture(skin, centre[0] + steps(-50, 50, 1), centre[2] + steps(-45, 45, 1), skin.points @ turn.T)
    pits = picture.pits(2)
    if pits.sum() < 20:
        return None
    water = np.subtract(picture.depths, picture.levels, np.zeros(pits.shape), where=pits).clip(max=15)
    labels = ndimage.label(pits)[0]
    columns, rows = np.nonzero(labels == np.bincount(labels.ravel(), water.ravel()).argmax())
    side = int(np.sign(near[0]))
    column = side * (side * columns).min() - 4 * side
    row = round(np.average(rows, weights=water[columns, rows] ** 2)) + 12  # the root of the cheekbone's arch
    if not 0 <= column < len(picture.x) or row >= len(picture.z) or picture.spots.triangles[column, row] < 0:
        return None
    return skin.locate(picture.spots.at(column, row))
