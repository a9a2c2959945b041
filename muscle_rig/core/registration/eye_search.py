"""Where the eyes roughly are, on a face whose scale and pitch are not yet known, and that may be upside down."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ..arrays import Bools, Floats
from ..geometry.surface import Surface
from .apertures import run_about
from .cards import eye_cards, middle_of
from .eyeballs import eyeballs
from .lining import hidden_from_front
from .picture import Picture, steps, take_picture
from .skin import Skin

STEP = 0.03  # the skin's frame has the moving part of the face at a radius of about 1
_LEAST_LIKENESS = 0.05  # an anime face has 0.3, and nostrils and ears next to none
_LEAST_SHARPNESS = 0.3  # a blink moves its lid by about half the lid's width; a brow or a cheek moves less


def rough_eyes(skin: Skin, mouth: Floats) -> Iterator[Floats]:
    """Guesses at the eye at positive x: a pit with a mirror image, cards, and what blinks."""
    balls = skin.face.triangles[eyeballs(skin)[skin.face.triangles].all(1)]
    x, z = steps(-3, 3, STEP), steps(-4, 4, STEP)
    pictures, candidates = {}, []
    for pitch in (0, -20, 20, -40, 40):
        turn = Rotation.from_euler("x", pitch, degrees=True).as_matrix()
        points = (skin.points - mouth) @ turn.T
        picture = pictures[pitch] = take_picture(skin, x, z, points)
        for area, place in _paired_pits(picture, picture.pits(0.05) | picture.covered_by(Surface(points, balls))):
            if (likeness := _likeness(picture, place)) > _LEAST_LIKENESS and area > 0.01 * place[0] ** 2:
                candidates.append((area * likeness, place @ turn))
    if candidates:
        yield mouth + max(candidates, key=lambda candidate: candidate[0])[1]
    cards = eye_cards(skin) & (skin.points[:, 0] > 0)
    if cards.any() and _likeness(pictures[0], middle_of(skin, cards) - mouth) > _LEAST_LIKENESS:
        yield middle_of(skin, cards)
    peaks = [(sharpness * _likeness(pictures[0], place - mouth), sharpness, place) for sharpness, place in _peaks(skin)]
    if peaks := [peak for peak in peaks if peak[0] > _LEAST_LIKENESS * peak[1] and peak[1] > _LEAST_SHARPNESS]:
        yield max(peaks, key=lambda peak: peak[0])[2]


def _likeness(picture: Picture, place: Floats) -> float:
    """From 0 to 1: how well a place, measured from the mouth, suits an eye. Nostrils and ears do not."""
    x, y, z = place
    if x < STEP or abs(y) >= abs(z):
        return 0.0
    head = run_about(np.isfinite(picture.levels[:, np.abs(picture.z - z).argmin()]), len(picture.x) // 2)
    # Eyes are about as far apart as they are from the mouth, and nearly half way to the sides of the head.
    proportions = np.log([2 * x / np.hypot(y, z), x / (0.43 * max(head.sum(), 1) * STEP / 2)])
    return float(np.exp(-np.square(proportions / 0.5).sum()))


def _paired_pits(picture: Picture, pits: Bools) -> Iterator[tuple[float, Floats]]:
    """The area and the middle of each pit on the left that has one opposite."""
    labels = ndimage.label(pits & (picture.x > 0)[:, None])[0]
    for label in np.unique(labels[ndimage.binary_dilation(pits[::-1], iterations=2) & (labels > 0)]):
        pit = labels == label
        columns, rows = np.nonzero(pit)
        rim = picture.depths[ndimage.binary_dilation(pit, iterations=2) & ~pits & np.isfinite(picture.depths)]
        if len(rim):
            yield len(rows) * STEP**2, np.array([picture.x[columns].mean(), np.median(rim), picture.z[rows].mean()])


def _peaks(skin: Skin) -> Iterator[tuple[float, Floats]]:
    """For each key, how far it moves skin up or down for the size of the patch that it moves, and where."""
    visible = skin.mask & ~hidden_from_front(
        skin.surface, skin.mask
    )  # transferred keys move all sorts of things inside
    for key in range(len(skin.face.key_names)):
        moves = skin.face.key(key) @ skin.frame[:3, :3].T * visible[:, None]
        peak = np.abs(moves[:, 2]).max()
        if peak > 0.01:
            weights = skin.areas * (moves[:, 2] / peak) ** 4 + 1e-30
            folded = np.c_[np.abs(skin.points[:, 0]), (skin.points + moves / 2)[:, 1:]]
            middle = np.average(folded, 0, weights)
            radius = np.sqrt(np.average(np.square(folded - middle).sum(1), 0, weights))
            yield peak / (2 * radius + 0.02), middle
