"""From what was seen of a face to its 28 feature points, each on a triangle of the skin."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints
from ..face.feature_points import NAMES, SIDES, FeaturePoints, opposite
from ..geometry.surface import unit
from .picture import from_side, take_picture
from .profile import ear_front
from .sighting import Sightings
from .skin import Skin, Spots

OFF_THE_MESH = 20.0  # mm
MIRRORED = [NAMES.index(opposite(name)) for name in NAMES]


def feature_points(seen: Sightings, lining: Bools) -> FeaturePoints:
    skin, points, placed = seen.skin, seen.expected(), seen.placed
    for side in SIDES:
        ear, angle = "ear_front" + side, "jaw_angle" + side
        if ear not in placed and (found := ear_front(skin, points[ear])) is not None:
            if angle not in placed:
                points[angle] = points[angle] + (found - points[ear]) * (1, 1, 0.5)
            points[ear] = found
    inferred = np.zeros(len(NAMES), bool)
    for number, name in enumerate(NAMES):
        if name not in seen.points:
            hit = _projected(skin, points[name], name.startswith(("ear", "jaw")))
            inferred[number], points[name] = hit is None, points[name] if hit is None else hit
    positions = np.array([points[name] for name in NAMES])
    free = np.array([name not in placed for name in NAMES])
    symmetric = free & free[MIRRORED] & (asymmetry(skin, 0.98) < 0.05)
    positions[symmetric] = (positions + positions[MIRRORED] * (-1, 1, 1))[symmetric] / 2

    corners = skin.face.triangles[skin.triangles]
    outer = skin.triangles[~lining[corners].all(1)]
    spots = []
    for name, position in zip(NAMES, positions, strict=True):
        among = outer
        if name in seen.spots:
            among = skin.triangles[np.isin(corners, skin.face.triangles[seen.spots[name].triangles]).any(1)]
        elif name.endswith("lip_inner") and seen.mouth:  # closed lips touch, so nearness cannot tell them apart
            drops = skin.sample(seen.mouth.opening, seen.mouth.middle)[:, 2]
            higher = seen.mouth.opening[skin.face.triangles[outer], 2].mean(1) > drops.mean()
            among = outer[higher == name.startswith("upper")]
        spots.append(nearest_spot(skin, position, among))
    attached = Spots(*map(np.array, zip(*spots, strict=True)))
    on_skin = skin.locate(attached)
    inferred |= np.linalg.norm(on_skin - positions, axis=1) > OFF_THE_MESH
    # The two sides' quads may be cut along different diagonals.
    on_skin[symmetric] = (on_skin + on_skin[MIRRORED] * (-1, 1, 1))[symmetric] / 2
    return FeaturePoints(*attached, inferred, np.where(inferred[:, None], positions, on_skin))


def asymmetry(skin: Skin, quantile: float) -> float:
    """How far this share of the face's vertices lie, at most, from the plane of the skin opposite."""
    head = skin.mask & (np.linalg.norm(skin.points - (0, 0, -30), axis=1) < 110)
    points, normals = skin.points[head], skin.surface.vertex_normals()[head]
    if not len(points):
        return np.inf
    images = points[:: len(points) // 5000 + 1] * (-1, 1, 1)
    nearest = KDTree(points).query(images)[1]
    return float(np.quantile(np.abs(np.einsum("pi,pi->p", images - points[nearest], normals[nearest])), quantile))


def nearest_spot(skin: Skin, point: Floats, among: Ints) -> Spots:
    """among: triangles of the face."""
    distances = np.linalg.norm(skin.points - point, axis=1)[skin.face.triangles[among]].min(1)
    among = among[distances < distances.min() + 15]
    corners = skin.points[skin.face.triangles[among]] - point
    following = np.roll(corners, -1, 1)
    edges = following - corners
    along = (-(corners * edges).sum(2) / np.square(edges).sum(2).clip(1e-30)).clip(0, 1)[:, :, None]
    on_edges = (1 - along) * np.eye(3) + along * np.roll(np.eye(3), 1, 1)
    normals = unit(np.cross(edges[:, 0], edges[:, 1]))
    areas = np.einsum("tci,ti->tc", np.cross(following, np.roll(corners, -2, 1)), normals)
    inside = (areas > 0).all(1, keepdims=True)
    within = np.where(inside, areas / areas.sum(1, keepdims=True).clip(1e-30), on_edges[:, 0])
    candidates = np.concatenate([on_edges, within[:, None]], 1)
    triangle, case = divmod(int(np.linalg.norm(candidates @ corners, axis=2).argmin()), 4)
    return Spots(among[triangle], candidates[triangle, case])


def _projected(skin: Skin, point: Floats, sideways: bool) -> Floats | None:
    """The skin in front of or behind a guessed point, if the mesh reaches that far."""
    turn = from_side(point[0]) if sideways else np.eye(3)
    x, y, z = turn @ point
    picture = take_picture(skin, np.array([x]), np.array([z]), skin.points @ turn.T)
    return skin.locate(picture.spots.at(0, 0)) if abs(picture.depths[0, 0] - y) < 2 * OFF_THE_MESH else None
