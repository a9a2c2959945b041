"""Cards: loose pieces that lie on the skin and that keys move. A cartoon's eyes and mouth may be nothing else."""

import numpy as np

from ..arrays import Bools, Floats
from ..geometry.parallel_rays import first_hits
from ..geometry.winding import sides
from .skin import Skin

_FLATTEST = 0.35  # an eye's height over its width; a brow is flatter
_ON_THE_SKIN = 0.25  # of the size of all that moves: how far before or behind the skin a card may lie
_BENT = 0.05  # the share by which some key changes the length of a tenth of the edges that it moves


def mouth_cards(skin: Skin) -> Bools:
    """Those across the midline that have keys of their own, (V,). The skin faces front, at any scale."""
    cards = _lying(skin)
    x = skin.points[:, 0]
    middles = skin.part_means(x)
    central = _busiest(skin, cards & (np.abs(middles) < np.sqrt(skin.part_means((x - middles) ** 2))))
    if not central.any():
        return central
    own, others = (
        np.abs(skin.motions(np.flatnonzero(some))).max((1, 2), initial=0) for some in (central, cards & ~central)
    )
    return central & (own > 4 * others).any()  # brows that meet move with the eyes


def eye_cards(skin: Skin) -> Bools:
    """Those off the midline that most keys move, (V,): an eye looks about and blinks, where a blush does less."""
    x = skin.points[:, 0]
    cards = _lying(skin) & (np.abs(skin.part_means(np.sign(x))) > 0.99)
    across, up = (skin.part_means((own - skin.part_means(own)) ** 2) for own in (x, skin.points[:, 2]))
    cards &= up > _FLATTEST**2 * across
    return _busiest(skin, cards & (x > 0)) | _busiest(skin, cards & (x < 0))


def bends_skin(skin: Skin) -> bool:
    """Whether some key bends the skin, rather than only moving it or what lies on it."""
    edges = sides(skin.surface.triangles)
    edges = edges[skin.activity[edges].max(1) > 0]
    edges = edges[:: len(edges) // 2000 + 1]
    spans = np.diff(skin.points[edges], axis=1)[:, 0]
    keyed = spans + skin.motions(edges[:, 1]) - skin.motions(edges[:, 0])
    strains = np.abs(np.linalg.norm(keyed, axis=2) / np.linalg.norm(spans, axis=1).clip(1e-30) - 1)
    return bool(len(edges) and (strains > _BENT).any())


def middle_of(skin: Skin, cards: Bools) -> Floats:
    points = skin.points[cards]
    return (points.min(0) + points.max(0)) / 2


def _lying(skin: Skin) -> Bools:
    moved = ~skin.mask & (skin.areas > 0) & (skin.part_means(skin.activity) > 0.05)
    if not moved.any():
        return moved
    points, heights = skin.points[moved], np.full(len(moved), np.inf)
    heights[moved] = first_hits(skin.surface, points[:, ::2])[2] - points[:, 1]
    weights = skin.activity[moved] ** 2 + 1e-9
    size = np.sqrt(np.trace(np.cov(points.T, aweights=weights, ddof=0)))
    near = (heights > -_ON_THE_SKIN * size / 3) & (heights < _ON_THE_SKIN * size)
    return moved & (skin.part_means(near) > 0.7)


def _busiest(skin: Skin, cards: Bools) -> Bools:
    counts = np.bincount(skin.parts, skin.key_counts) / np.bincount(skin.parts)
    return cards & (counts[skin.parts] > 0.6 * counts[skin.parts[cards]].max(initial=0))
