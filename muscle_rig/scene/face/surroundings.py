"""A head at rest, and how other objects lie to it: inside, on its skin, along a seam, or worn."""

from itertools import product

import bpy
import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree
from scipy.spatial import KDTree

from ...core.arrays import Floats, Ints
from ...core.face.key_names import plain_name
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface, unit
from ...core.geometry.winding import border_sides, pieces, sides
from ..blender.meshes import part_triangles
from .placement import lineage, main_bone, placement, rest_matrix, skeleton
from .shape_keys import face_region, key_blocks, rest_values, shaped_basis
from .skinning import deformer, read_skin

_SAMPLES = 100
_DIRECTIONS = unit(np.array([step for step in product((-1.0, 0.0, 1.0), repeat=3) if any(step)])).tolist()
# Lengths are shares of the size of the keyed region, which is about 250 mm at life size.
_HUGGING = 0.02
_COVERING = 0.05
_NEAR = 0.2
_SEAM, _SHORTEST_SEAM = 0.002, 8  # and so many vertices
_STANDING_OFF = 0.012  # modelled brows lie closer
_DEEP = 0.025
_TRINKET = 0.12
_TOUCHING, _WORN = 0.06, 1.5  # how near the face an accessory comes, and how far from it it ends
_MOST_SHEETS = 12  # pieces of one that is not solid; hair has more


def is_related(other: Object, face: Object) -> bool:
    if skeleton(other) and skeleton(face):
        return skeleton(other) == skeleton(face)
    return lineage(skeleton(other) or other)[-1] == lineage(skeleton(face) or face)[-1]


class Head:
    """The face at rest, centred and of size 1."""

    def __init__(self, face: Object) -> None:
        self.face, region = face, face_region(face)
        self.bone = main_bone(read_skin(face), region)
        self.key_names = {plain_name(block.name) for block in key_blocks(face)}
        self.build = rest_values(face, bpy.context.evaluated_depsgraph_get())
        keyed = transformed(rest_matrix(face), shaped_basis(face, self.build)[region])
        self.frame = np.c_[np.eye(3), -keyed.mean(axis=0)] / np.linalg.norm(np.ptp(keyed, axis=0)).clip(1e-30)
        skin = self._surface(face, self.bone)
        self.tree, self.border = _tree(skin), KDTree(skin.vertices[_border(skin)])
        self.front = _samples(Surface(skin.vertices, skin.triangles[np.isin(skin.triangles, region).any(axis=1)]))
        self.vertices, self.extent = skin.vertices, np.ptp(skin.vertices, axis=0).max()
        self.face_points = skin.vertices[region[:: len(region) // 1500 + 1]]
        # A mask encloses less than a whole head does.
        self.enclosure = _enclosure(self.tree, self.front.mean(axis=0, keepdims=True))

    def holds(self, other: Object) -> bool:
        surface = self.surface_of(other)
        shared = self.key_names & {plain_name(block.name) for block in key_blocks(other)}
        if len(shared) > 2 and is_related(other, self.face) and self._lies_within(surface):
            return True  # it is the skin, and the face that was selected is only its teeth or lashes
        is_continued = self.is_continued_by(surface)
        if not (is_continued or np.median(np.linalg.norm(surface.vertices, axis=1)) < 1) or self._is_covered_by(
            surface
        ):
            return False
        if is_continued:
            return True
        points = _samples(surface)
        distances = _distances(self.tree, points)
        if shared:
            return bool(np.quantile(distances, 0.8) < _NEAR)
        if _enclosure(self.tree, points) > 0.75 * max(self.enclosure, 0.4):
            return True
        if not key_blocks(other) and _is_solid(surface):
            if is_related(other, self.face) and _are_eyeballs(surface) and distances.min() < _HUGGING:
                return True
            if np.median(distances) > _STANDING_OFF or np.ptp(surface.vertices, axis=0).max() < _TRINKET:
                return False  # glasses, or a piercing
        return bool((key_blocks(other) or is_related(other, self.face)) and np.quantile(distances, 0.8) < _HUGGING)

    def wears(self, other: Object) -> bool:
        """Whether an object that it does not hold lies on or close before the face, and is not a head of hair."""
        surface = self.surface_of(other)
        if not np.abs(surface.vertices).max() < _WORN or self._is_covered_by(surface):
            return False
        in_reach = _distances(_tree(surface), self.face_points).min() < _TOUCHING
        piece_count = len(np.unique(pieces(sides(surface.triangles), len(surface.vertices))[surface.triangles]))
        return bool(in_reach and (_is_solid(surface) or piece_count < _MOST_SHEETS))

    def is_cut_by(self, other: Object) -> bool:
        """Whether the skin lies so deep in it that, as a collider, it would crush the face at rest."""
        surface, points = self.surface_of(other), self.vertices
        points = points[KDTree(self.face_points).query(points)[0] < _TOUCHING]  # the flesh goes beyond the keys
        points = points[:: len(points) // 3000 + 1]
        points = points[((points > surface.vertices.min(0)) & (points < surface.vertices.max(0))).all(1)]
        tree = _tree(surface)
        far = points[_distances(tree, points) > _DEEP]
        return _is_solid(surface) and any(_enclosure(tree, point[None]) == 1 for point in far)  # normals may be flipped

    def surface_of(self, other: Object) -> Surface:
        foreign_skin = deformer(other) and skeleton(other) != skeleton(self.face)
        return self._surface(other, main_bone(read_skin(other)) if foreign_skin else "")

    def is_continued_by(self, surface: Surface) -> bool:
        ends = surface.vertices[_border(surface)]
        ends = ends[np.linalg.norm(ends, axis=1) < 1]  # a seam at the waist does not matter
        return bool(np.count_nonzero(self.border.query(ends)[0] < _SEAM) >= _SHORTEST_SEAM)

    def _is_covered_by(self, surface: Surface) -> bool:
        """It is another skin in the same place: a copy, a scan, a level of detail."""
        return bool(np.mean(_distances(_tree(surface), self.front) < _COVERING) > 0.7)

    def _surface(self, part: Object, bone: str) -> Surface:
        matrix = self.frame @ placement(part, bone, self.face, self.bone)
        return Surface(transformed(matrix, shaped_basis(part, self.build)), part_triangles(part, matrix[:, :3]))

    def _lies_within(self, surface: Surface) -> bool:
        is_larger = np.ptp(surface.vertices, axis=0).max() > 1.5 * self.extent
        return bool(is_larger and np.median(_distances(_tree(surface), self.front)) < _NEAR)


def _enclosure(tree: BVHTree, points: Floats) -> float:
    """The share of rays from the points that meet the surface."""
    rays = product(points.tolist(), _DIRECTIONS)
    return float(np.mean([tree.ray_cast(point, direction, 2.0)[0] is not None for point, direction in rays]))


def _border(surface: Surface) -> Ints:
    return np.unique(border_sides(_welded(surface)))


def _welded(surface: Surface) -> Ints:
    """Its triangles, joined where an exporter has split them."""
    _, firsts, copies = np.unique(surface.vertices, axis=0, return_index=True, return_inverse=True)
    return firsts[copies.ravel()][surface.triangles]


def _is_solid(surface: Surface) -> bool:
    return len(border_sides(_welded(surface))) < 0.1 * len(surface.triangles)


def _are_eyeballs(surface: Surface) -> bool:
    """One ball or two, of the size of eyes. A cartoon's stand out of its head."""
    triangles = _welded(surface)
    labels = pieces(sides(triangles), len(surface.vertices))[np.unique(triangles)]
    balls = [surface.vertices[np.unique(triangles)][labels == label] for label in np.unique(labels)[:5]]
    radii = [np.linalg.norm(ball - (ball.min(0) + ball.max(0)) / 2, axis=1) for ball in balls]
    return len(balls) < 5 and all(own.std() < 0.2 * own.mean() and 0.035 < own.mean() < 0.2 for own in radii)


def _tree(surface: Surface) -> BVHTree:
    return BVHTree.FromPolygons(surface.vertices.tolist(), surface.triangles.tolist(), all_triangles=True)


def _distances(tree: BVHTree, points: Floats) -> Floats:
    return np.array([tree.find_nearest(point)[3] for point in points.tolist()], float)


def _samples(surface: Surface) -> Floats:
    """Triangle centres, spread evenly by area."""
    areas = np.cumsum(np.linalg.norm(surface.area_vectors(), axis=1))
    chosen = np.searchsorted(areas, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas[-1])
    return surface.vertices[surface.triangles[chosen]].mean(axis=1)
