"""The rim of the mouth or of an eye, traced in a picture."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import ndimage

from ..arrays import Bools, Floats
from .picture import Picture
from .skin import Skin, Spots

PIXEL = 0.4  # mm
Kind: TypeAlias = Literal["open", "cards", "sealed"]  # shown by the skin itself, by what lies on it, or only by keys


@dataclass(frozen=True)
class Aperture:
    """Both edges run towards +X, column by column."""

    upper: Spots  # (N,)
    lower: Spots  # (N,)
    corners: Spots  # (2,)
    kind: Kind

    @property
    def sealed(self) -> bool:
        """Whether the skin runs on across it."""
        return self.kind != "open"

    def holds(self, skin: Skin, posed: Floats) -> Bools:
        """The vertices that lie within the rim, seen from the front, with the face posed so, (V, 3)."""
        upper, lower = skin.sample(posed, self.upper), skin.sample(posed, self.lower)
        x, _, z = posed.T
        top = np.interp(x, np.maximum.accumulate(upper[:, 0]), upper[:, 2], -np.inf, -np.inf)
        return (z < top) & (z > np.interp(x, np.maximum.accumulate(lower[:, 0]), lower[:, 2]))

    def gaps(self, skin: Skin, posed: Floats) -> Floats:
        """The height of each column, (N,)."""
        return (skin.sample(posed, self.upper) - skin.sample(posed, self.lower))[:, 2]


def trace(picture: Picture, pits: Bools, near: Floats, reach: float) -> Aperture | None:
    """The rim of the largest pit within reach of a point, (3,), followed into the slits at its ends."""
    if (pit := largest_near(picture, pits, near, reach)) is None:
        return None

    # A corner lies in a slit too shallow to hold water, which drains along it.
    depths = picture.depths.clip(max=near[1] + 200)
    slits = depths - ndimage.grey_opening(depths, size=(1, round(4 / PIXEL) + 1)) > 0.7
    sideways = np.array([[1, 1, 1], [0, 1, 0], [1, 1, 1]], bool)
    pit = ndimage.binary_dilation(pit, sideways, round(4 / PIXEL), slits & ~pit.any(1)[:, None])
    return rim(picture, pit, "open")


def largest_near(picture: Picture, regions: Bools, near: Floats, reach: float) -> Bools | None:
    """The connected region that has most pixels within reach of a point, (3,)."""
    close = regions & (np.hypot(picture.x[:, None] - near[0], picture.z - near[2]) < reach)
    if not close.any():
        return None
    labels = ndimage.label(regions)[0]
    return labels == np.bincount(labels[close]).argmax()


def rim(picture: Picture, region: Bools, kind: Kind) -> Aperture | None:
    """The skin just outside a region of the picture, (X, Z); None unless there is skin all round it."""
    columns = np.flatnonzero(region.any(1))
    if len(columns) * PIXEL < 6 or region[[0, -1]].any() or region[:, [0, -1]].any():
        return None
    below, above = region[columns].argmax(1) - 1, region.shape[1] - region[columns, ::-1].argmax(1)
    upper, lower = picture.spots.at(columns, above), picture.spots.at(columns, below)
    corners = picture.spots.at(columns[[0, -1]] + np.array([-1, 1]), (below + above)[[0, -1]] // 2)
    if any((edge.triangles < 0).any() for edge in (upper, lower, corners)):
        return None
    return Aperture(upper, lower, corners, kind)


def run_about(flags: Bools, index: int) -> Bools:
    """The unbroken run of flags, (N,), that holds this one."""
    labels = ndimage.label(flags)[0]
    return flags & (labels == labels[index])
