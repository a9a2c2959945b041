"""Lips and shut lids meet where neighbours are far apart along the skin, or keys or bones draw them apart."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import Floats
from ..geometry.winding import edge_lengths
from .apertures import run_about
from .picture import Picture
from .skin import Skin, Spots


def parting(skin: Skin, picture: Picture, x: float, millimetre: float) -> Spots | None:
    """The two neighbours in one column of the picture that part most plainly, the higher first.

    millimetre: about how long one is in the skin's frame.
    """
    column = int(np.abs(picture.x - x).argmin())
    rows = np.flatnonzero(np.isfinite(picture.depths[column]) & ~picture.pits(4 * millimetre)[column])
    if len(rows) < 2:
        return None
    spots = picture.spots.at(column, rows)
    by_keys = np.diff(skin.spot_motions(spots)[:, :, 2]).clip(0)
    by_bones = 15 * millimetre * np.diff(skin.spot_bones(spots), axis=0).T
    by_slit = (_detours(skin, spots) - 8 * millimetre).clip(0, 20 * millimetre) / 2
    # Where the chin hides the neck, they too are neighbours in the picture, but far apart in depth.
    level = np.abs(np.diff(picture.depths[column, rows])) < 16 * millimetre
    scores = np.square(np.r_[by_keys, by_bones, by_slit[None]]).sum(0) * level
    if scores.max() < (0.04 * millimetre) ** 2:
        return None
    # Sealed lips stretch evenly over a row of triangles: take the whole row.
    stretched = np.flatnonzero(run_about(scores > 0.7 * scores.max(), int(scores.argmax())))
    return spots.at(np.array([stretched[-1] + 1, stretched[0]]))


def _detours(skin: Skin, spots: Spots) -> Floats:
    """At least how much longer the way from each spot to the next is along the skin than through the air."""
    corners = skin.face.triangles[spots.triangles]
    along = dijkstra(edge_lengths(skin.surface), indices=corners[-1, 0])[corners]
    along = (np.where(np.isfinite(along), along, 0) * spots.barycentric).sum(1)
    return np.abs(np.diff(along)) - np.linalg.norm(np.diff(skin.locate(spots), axis=0), axis=1)


def key_gaps(skin: Skin, pair: Spots) -> Floats:
    """How far each key draws the first spot up from the second, (K,)."""
    return -np.diff(skin.spot_motions(pair)[:, :, 2]).ravel()


def widest(gaps: Floats) -> Floats:
    """Key weights, (K,), nearly all on the widest gap; a left and a right key of equal effect share alike."""
    return (gaps.clip(0) / gaps.max()) ** 8
