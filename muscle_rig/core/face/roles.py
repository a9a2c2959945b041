"""What each loose part is."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from ..arrays import Bools, Floats, Ints
from ..geometry.surface import Surface
from ..geometry.winding import edge_lengths
from .eyeballs import eyeballs
from .feature_points import FeaturePoints
from .lining import is_hidden
from .skin import Skin
from .survey import Role


def find_roles(skin: Skin, features: FeaturePoints, lining: Bools, opening: Floats) -> Ints:
    """(V,)."""
    points = skin.points
    roles = np.where(skin.mask, Role.SKIN, Role.OTHER)
    head = ~skin.mask & (skin.areas > 0) & (np.linalg.norm(points - (0, 30, -30), axis=1) < 170)
    if not head.any():
        return roles

    def share(flags: Floats) -> Floats:
        """The mean over each vertex's part."""
        return (np.bincount(skin.parts, flags) / np.bincount(skin.parts))[skin.parts]

    hidden, close = np.zeros((2, len(points)), bool)
    hidden[head] = is_hidden(skin.surface, points[head])
    close[head] = KDTree(points[skin.mask & ~lining]).query(points[head], distance_upper_bound=15)[0] < 15
    before_ears = points[:, 1] < features["ear_front.L"][1]
    roles[~skin.mask & (share(close & before_ears) > 0.6)] = Role.HAIR

    balls = eyeballs(skin)
    centres = np.stack([share(coordinate) for coordinate in points.T], 1)
    for side, role in (".R", Role.RIGHT_EYE), (".L", Role.LEFT_EYE):
        rim = np.array([features[name + side] for name in ("eye_inner", "eye_outer", "lid_upper", "lid_lower")])
        width = np.linalg.norm(rim[0] - rim[1])
        offsets = centres - rim.mean(0)
        socket = ~skin.mask & (np.hypot(offsets[:, 0], offsets[:, 2]) < 0.35 * width) & (offsets[:, 1] < 1.5 * width)
        # Tear lines and lashes run from corner to corner, or stand before the lids, or bend with them.
        from_axis = np.hypot(*(points - rim.mean(0))[:, ::2].T)
        irises = socket & (share((from_axis > 0.42 * width) | (points[:, 1] < rim[:, 1].min() - 3)) == 0)
        roles[socket & balls | irises & ~_bent(skin, irises)] = role

    lips = (features["upper_lip_inner"] + features["lower_lip_inner"]) / 2
    box = (np.abs(points - lips - (0, 55, -3)) < (50, 60, 38)).all(1)
    oral = ~skin.mask & (share(box) > 0.8) & (share(hidden) > 0.6) & (share(skin.areas) > 0)
    oral &= (share(_under_skin(skin, lining, oral)) > 0.5) & ~np.isin(roles, (Role.RIGHT_EYE, Role.LEFT_EYE))
    if oral.any():
        drops = -opening[:, 2] / (1 + (points[:, 1] - lips[1]) / -110).clip(0.2)
        lower = drops > 0.4 * np.quantile(drops[oral], 0.95) if drops[oral].max() > 1 else centres[:, 2] < lips[2]
        # Only a part that reaches both rows of front teeth holds both jaws; the root of a tongue may just lag.
        front = points[:, 1] < lips[1] + 30
        both = (share(lower & front) > 0.03) & (share(~lower & front) > 0.03)
        lower = np.where(both, lower, share(lower) > 0.3)
        roles[oral] = np.where(lower, Role.LOWER_TEETH, Role.UPPER_TEETH)[oral]
        roles[_tongue(skin, oral & lower, both)] = Role.TONGUE
    return roles


def _bent(skin: Skin, vertices: Bools) -> Bools:
    """The parts among these vertices whose shape some key changes; an eye only turns."""
    bent = np.zeros(len(vertices), bool)
    for part in np.unique(skin.parts[vertices]):
        own = np.flatnonzero(skin.parts == part)
        own = own[:: len(own) // 30 + 1]
        rest = pdist(skin.points[own])
        bent[skin.parts == part] = any((abs(pdist(p) - rest) > 2).any() for p in skin.points[own] + skin.motions(own))
    return bent


def _under_skin(skin: Skin, lining: Bools, vertices: Bools) -> Bools:
    """Which of these vertices are inside the head; a beard under the chin is hidden too, but outside."""
    outer = np.flatnonzero(skin.mask & ~lining)
    nearest = outer[KDTree(skin.points[outer]).query(skin.points[vertices])[1]]
    offsets = skin.points[vertices] - skin.points[nearest]
    under = np.zeros(len(vertices), bool)
    under[vertices] = np.einsum("pi,pi->p", offsets, skin.surface.vertex_normals()[nearest]) < 0
    return under


def _tongue(skin: Skin, lower: Bools, joined_to_palate: Bools) -> Bools:
    """Of what goes with the jaw, the part that fills the arch of the teeth."""
    if not lower.any():
        return lower
    x, y, z = skin.points.T
    front, width = y[lower].min(), np.abs(x[lower]).max()
    core = lower & (np.abs(x) < 0.25 * width) & (y > front + 0.7 * width)
    filling = lower & np.isin(skin.parts, skin.parts[core])
    if not core.any():
        return core
    teeth = lower & ~filling
    if teeth.any() and not joined_to_palate[filling].any() and y[filling].min() > front + 4:
        return filling
    # It is one piece with the gums: divide it half way, along the surface, between its back and the teeth.
    if teeth.any():
        gums = filling.copy()
        gums[filling] = KDTree(skin.points[teeth]).query(skin.points[filling])[0] < 1.5
    else:
        gums = filling & (np.hypot(x, (front + width - y).clip(0)) > 0.85 * width)
    back = core & (z > np.median(z[core]))
    graph = edge_lengths(Surface(skin.points, skin.face.triangles[filling[skin.face.triangles].all(1)]))
    to_back, to_gums = (dijkstra(graph, indices=np.flatnonzero(seeds), min_only=True) for seeds in (back, gums))
    return filling & (to_back < 2 * to_gums)
