"""The skin that lines the mouth and the sockets."""

import numpy as np

from ..arrays import Bools, Floats
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface
from ..geometry.winding import pieces, sides
from .apertures import Aperture
from .skin import Skin


def lining_behind(skin: Skin, aperture: Aperture, opening: Floats) -> Bools:
    """What hangs together with the skin inside an aperture and cannot be seen except through it, (V,)."""
    opened = skin.points + opening
    inside = aperture.holds(skin, opened) & skin.mask
    rim = skin.sample(opened, aperture.upper), skin.sample(opened, aperture.lower)
    centre = np.concatenate(rim).mean(0)
    candidates = np.flatnonzero(skin.mask & (np.linalg.norm(skin.points - centre, axis=1) < 170))
    hidden = np.zeros(len(opened), bool)
    hidden[candidates] = is_hidden(skin.surface, skin.points[candidates])
    hidden |= inside
    edges = sides(skin.surface.triangles)
    labels = pieces(edges[hidden[edges].all(1)], len(opened))
    # The back of the head is hidden too, but it does not come near the rim.
    near = np.linalg.norm(opened - centre, axis=1) < 0.6 * np.ptp(rim[0][:, 0])
    margin = np.zeros(len(opened), bool)
    margin[edges[inside[edges].any(1)]] = True
    for edge in aperture.upper, aperture.lower:
        margin[skin.face.triangles[edge.triangles]] = True
    return hidden & np.isin(labels, labels[hidden & margin & near])


def is_hidden(surface: Surface, points: Floats) -> Bools:
    """Whether the surface is in front of each point, (P, 3)."""
    return first_hits(surface, points[:, ::2])[2] < points[:, 1] - 0.05
