"""The skin that lines the mouth and the sockets."""

import numpy as np

from ..arrays import Bools, Floats
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface
from ..geometry.winding import pieces, sides
from .apertures import Aperture
from .picture import from_side
from .skin import Skin


def find_lining(skin: Skin, apertures: list[Aperture], opening: Floats) -> Bools:
    """What hangs together with the skin inside an aperture and cannot be seen except through it, (V,)."""
    opened, edges = skin.points + opening, sides(skin.surface.triangles)
    head = skin.mask & (np.linalg.norm(skin.points - (0, 0, -30), axis=1) < 200)
    behind = hidden_from_front(skin.surface, head)
    # Where a wide mouth or eye reaches the face's outline, the side of the head is behind it too.
    flanks = ~hidden_from_sides(skin.surface, behind) & (skin.surface.vertex_normals()[:, 0] * skin.points[:, 0] > 0)
    lining = np.zeros(len(opened), bool)
    for aperture in apertures:
        inside = aperture.holds(skin, opened) & head
        rim = np.r_[skin.sample(opened, aperture.upper), skin.sample(opened, aperture.lower)]
        offsets = (opened - rim.mean(0)) / np.ptp(rim[:, 0])
        unseen = inside | behind & ~(flanks & (np.abs(offsets[:, 0]) > 0.4))
        labels = pieces(edges[unseen[edges].all(1)], len(opened))
        margin = np.zeros(len(opened), bool)
        margin[edges[inside[edges].any(1)]] = True
        margin[skin.face.triangles[np.r_[aperture.upper.triangles, aperture.lower.triangles]]] = True
        # The back of the head is hidden too, but it does not come near the rim.
        lining |= unseen & np.isin(labels, labels[unseen & margin & (np.linalg.norm(offsets, axis=1) < 0.6)])
    return lining


def hidden_from_sides(surface: Surface, vertices: Bools) -> Bools:
    """Which of these vertices have some of the surface further out on their own side, (V,)."""
    left = surface.vertices[:, 0] > 0
    one, other = (Surface(surface.vertices @ from_side(side).T, surface.triangles) for side in (1, -1))
    return hidden_from_front(one, vertices & left) | hidden_from_front(other, vertices & ~left)


def hidden_from_front(surface: Surface, vertices: Bools) -> Bools:
    """Which of these vertices have some of the surface in front of them, (V,)."""
    is_hidden = vertices.copy()
    if vertices.any():
        points = surface.vertices[vertices]
        is_hidden[vertices] = first_hits(surface, points[:, ::2])[2] < points[:, 1] - 0.05
    return is_hidden
