"""What each loose part is."""

from collections.abc import Container

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from ..arrays import Bools, Floats, Ints
from ..face.feature_points import FeaturePoints
from ..face.survey import Role
from ..geometry.parallel_rays import first_hits
from ..geometry.samples import sample_surface
from ..geometry.surface import Surface
from ..geometry.winding import edge_lengths
from .eyeballs import eyeballs
from .lining import hidden_from_front, hidden_from_sides
from .skin import Skin

_HEAD = 170.0  # mm
_ON_THE_SKIN = 8.0  # mm before it


def find_roles(skin: Skin, features: FeaturePoints, lining: Bools, opening: Floats, drawn: Container[str] = ()) -> Ints:
    """(V,). Later findings overrule earlier ones. drawn: as `Sightings` has it."""
    points = skin.points
    roles = np.where(skin.mask, Role.SKIN, Role.OTHER)
    loose = ~skin.mask & (skin.areas > 0) & (np.linalg.norm(points - (0, 30, -30), axis=1) < _HEAD)
    if not loose.any():
        return roles

    roles[_hair(skin, loose, lining, features)] = Role.HAIR

    # What a key brings out, such as a blush or a tear, waits inside the head, where it would pass for teeth or an eye.
    emerging = _emerging(skin, loose)
    roles[emerging], loose = Role.HAIR, loose & ~emerging

    balls = eyeballs(skin)
    for side, role in (".R", Role.RIGHT_EYE), (".L", Role.LEFT_EYE):
        rim = np.array([features[name + side] for name in ("eye_inner", "eye_outer", "lid_upper", "lid_lower")])
        roles[_eye(skin, loose, balls, rim) & (side not in drawn)] = role

    lips = (features["upper_lip_inner"] + features["lower_lip_inner"]) / 2
    # A muzzle is longer, and a cartoon's mouth wider.
    length, width = max(120, 85 - lips[1]), max(50, features["mouth_corner.L"][0] + 20)
    in_mouth = loose & (np.abs(points - lips - (0, length / 2 - 5, -3)) < (width, length / 2, 38)).all(1)
    # A beard fits that box too, but it is outside the cheeks.
    oral = (
        loose & (skin.part_means(in_mouth) > 0.8) & (skin.part_means(hidden_from_sides(skin.surface, in_mouth)) > 0.5)
    )
    oral &= ~np.isin(roles, (Role.RIGHT_EYE, Role.LEFT_EYE))
    if oral.any() and "mouth" not in drawn:
        lower = _lower(skin, oral, lips, opening)
        roles[oral] = np.where(lower, Role.LOWER_TEETH, Role.UPPER_TEETH)[oral]
        roles[_tongue(skin, lower)] = Role.TONGUE
    return roles


def _hair(skin: Skin, loose: Bools, lining: Bools, features: FeaturePoints) -> Bools:
    """Parts that lie on the face, and beards of any length, which hang from its lower half."""
    _, y, z = skin.points.T
    before_ears = loose & (y < features["ear_front.L"][1])
    distances = np.full(len(y), np.inf)
    triangles = skin.surface.triangles
    on_head = np.linalg.norm(skin.points, axis=1) < _HEAD
    triangles = triangles[on_head[triangles].any(1) & ~lining[triangles].any(1)]
    outer = KDTree(np.r_[skin.points[skin.mask & ~lining], sample_surface(Surface(skin.points, triangles), 4).points])
    distances[before_ears] = outer.query(skin.points[before_ears], distance_upper_bound=15)[0]
    roots = (distances < 5) & (z > features["chin"][2] - 10)
    beard = (skin.part_means(roots) > 0) & (skin.part_means((z > 0) | (y > features["ear_front.L"][1] + 30)) == 0)
    # Glasses and a fringe stand off the skin, and no key moves them.
    is_worn = (skin.part_means(skin.key_counts) == 0) & (skin.part_means((distances > 5) & (z > -25)) > 0.6)
    return ~skin.mask & ~is_worn & (beard | (skin.part_means(distances < 15) > 0.6))


def _emerging(skin: Skin, loose: Bools) -> Bools:
    """Parts that are hidden at rest, and that some key lays on the skin."""
    waiting = loose & (skin.part_means(hidden_from_front(skin.surface, loose)) > 0.9) & (skin.key_counts > 0)
    vertices, found = np.flatnonzero(waiting), np.zeros(len(loose), bool)
    vertices = vertices[:: len(vertices) // 3000 + 1]
    parts = skin.parts[vertices]

    def shown(surface: Surface, points: Floats) -> Ints:
        heights = first_hits(surface, points[:, ::2])[2] - points[:, 1]
        return np.flatnonzero(np.bincount(parts, (heights > 0) & (heights < _ON_THE_SKIN)) > 0.6 * np.bincount(parts))

    for key, moves in enumerate(skin.motions(vertices)):
        if np.abs(moves).max(initial=0) > 1 and len(shown(skin.surface, skin.points[vertices] + moves)):
            keyed = skin.points + skin.displacement(np.eye(len(skin.face.key_names))[key])  # it may move the skin too
            found |= np.isin(skin.parts, shown(Surface(keyed, skin.surface.triangles), keyed[vertices]))
    return found


def _eye(skin: Skin, loose: Bools, balls: Bools, rim: Floats) -> Bools:
    """Balls, whatever is buried in the socket, and flat irises. rim: (4, 3), the corners and then the lids."""
    x, y, z = (skin.points - rim.mean(0)).T / np.linalg.norm(rim[0] - rim[1])
    depths = skin.part_means(y)
    socket = loose & (np.hypot(skin.part_means(x), skin.part_means(z)) < 0.35) & (depths < 1.5)
    buried = (depths > 0.1) & (skin.part_means(hidden_from_front(skin.surface, socket)) > 0.5)
    # Tear lines and lashes run from corner to corner, or stand before the lids, or bend with them.
    irises = socket & (skin.part_means((np.hypot(x, z) > 0.42) | (skin.points[:, 1] < rim[:, 1].min() - 3)) == 0)
    return socket & (balls | buried) | irises & ~_bent(skin, irises)


def _bent(skin: Skin, vertices: Bools) -> Bools:
    """The parts among these vertices whose shape some key changes; an eye only turns."""
    bent = np.zeros(len(vertices), bool)
    for part in np.unique(skin.parts[vertices]):
        own = np.flatnonzero(skin.parts == part)
        own = own[:: len(own) // 30 + 1]
        rest = pdist(skin.points[own])
        bent[skin.parts == part] = any((abs(pdist(p) - rest) > 2).any() for p in skin.points[own] + skin.motions(own))
    return bent


def _lower(skin: Skin, oral: Bools, lips: Floats, opening: Floats) -> Bools:
    """What drops when the mouth opens; if nothing does, what lies below the lips."""
    _, y, z = (skin.points - lips).T
    drops = -opening[:, 2] / (1 - y / 110).clip(0.2)  # as if all were equally far from the hinge
    lowness = drops / np.quantile(drops[oral], 0.95) if np.quantile(drops[oral], 0.95) > 1 else 0.4 - z / 30
    # Only a part that reaches both rows of front teeth holds both jaws; the root of a tongue may just lag.
    both = (skin.part_means((y < 30) & (lowness > 0.7)) > 0.03) & (skin.part_means((y < 30) & (lowness < 0.1)) > 0.03)
    return oral & (np.where(both, lowness, skin.part_means(lowness)) > 0.4)


def _tongue(skin: Skin, lower: Bools) -> Bools:
    """Of what goes with the jaw, the part that fills the arch of the teeth."""
    if not lower.any():
        return lower
    x, y, z = skin.points.T
    front, width = y[lower].min(), np.abs(x[lower]).max()
    core = lower & (np.abs(x) < 0.25 * width) & (y > front + 0.7 * width)
    filling = lower & np.isin(skin.parts, skin.parts[core])
    if not core.any() or y[filling].min() > front + 4:
        return filling
    # It is one piece with the gums: divide it along the surface, between its back and their outer side.
    gums = filling & (np.hypot(x, (front + width - y).clip(0)) > 0.85 * width)
    back = core & (z >= np.median(z[core]))
    graph = edge_lengths(Surface(skin.points, skin.face.triangles[filling[skin.face.triangles].all(1)]))
    to_back, to_gums = (dijkstra(graph, indices=np.flatnonzero(seeds), min_only=True) for seeds in (back, gums))
    return filling & (to_back < 1.5 * to_gums)
