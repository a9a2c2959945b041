"""Which objects make up one face."""

from itertools import product

import bpy
import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface, unit
from ..blender.meshes import is_display, mesh_of, triangles
from .placement import lineage, main_bone, placement, rest_matrix, skeleton
from .shape_keys import key_blocks, keyed_region, plain_name, rest_values, shaped_basis
from .skinning import deformer, read_skin
from .vetting import check_face, check_part

_SAMPLES = 100
_DIRECTIONS = unit(np.array([step for step in product((-1.0, 0.0, 1.0), repeat=3) if any(step)])).tolist()
# Lengths are shares of the size of the keyed region, which is about 250 mm at life size.
_HUGGING = 0.02
_COVERING = 0.05
_NEAR = 0.2


def find_parts(obj: Object | None) -> list[Object]:
    """The object, then the teeth, eyes, lashes and the like that belong to it, by name."""
    face = check_face(obj)
    return [face, *(part for part in neighbours(face) if not objection(part))]


def neighbours(face: Object) -> list[Object]:
    """The objects that belong to the face, whether or not we can read them."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    colliders = getattr(getattr(face, "muscle_rig", None), "colliders", None)
    excluded = {face, *(colliders.all_objects if colliders else ())}
    candidates = [
        other
        for other in depsgraph.view_layer.objects
        if other not in excluded and other.type == "MESH" and len(mesh_of(other).polygons)
        if not (is_display(other) or other.hide_render or other.hide_viewport or _wraps(other, face))
        if _related(other, face) or not (other.parent or skeleton(other))
    ]
    region = keyed_region(face) if candidates else ()
    if not len(region):
        return []
    head = _Head(face, np.asarray(region))
    return sorted(filter(head.holds, candidates), key=lambda part: part.name_full)


def objection(part: Object) -> str:
    """Why the object cannot be a part, or nothing."""
    try:
        check_part(part)
    except RigError as error:
        return str(error)
    return ""


def _related(other: Object, face: Object) -> bool:
    if skeleton(other) and skeleton(face):
        return skeleton(other) == skeleton(face)
    return lineage(skeleton(other) or other)[-1] == lineage(skeleton(face) or face)[-1]


def _wraps(other: Object, face: Object) -> bool:
    """Whether a modifier makes it follow the face, and so the correction, already."""
    return any(
        face == (getattr(modifier, "target", None) or getattr(modifier, "object", None))
        for modifier in other.modifiers
        if modifier.type in ("SURFACE_DEFORM", "MESH_DEFORM", "SHRINKWRAP")
    )


class _Head:
    """The face at rest, centred and of size 1."""

    def __init__(self, face: Object, region: Floats) -> None:
        self.face = face
        self.bone = main_bone(read_skin(face), region)
        self.key_names = {plain_name(block.name) for block in key_blocks(face)}
        self.build = rest_values(face, bpy.context.evaluated_depsgraph_get())
        keyed = transformed(rest_matrix(face), shaped_basis(face, self.build)[region])
        self.frame = np.c_[np.eye(3), -keyed.mean(axis=0)] / np.linalg.norm(np.ptp(keyed, axis=0)).clip(1e-30)
        skin = self._surface(face, self.bone)
        self.tree = _tree(skin)
        self.front = _samples(Surface(skin.vertices, skin.triangles[np.isin(skin.triangles, region).any(axis=1)]))
        # A mask encloses less than a whole head does.
        self.enclosure = self._enclosure(self.front.mean(axis=0, keepdims=True))

    def holds(self, other: Object) -> bool:
        foreign_skin = deformer(other) and skeleton(other) != skeleton(self.face)
        surface = self._surface(other, main_bone(read_skin(other)) if foreign_skin else "")
        if not np.median(np.linalg.norm(surface.vertices, axis=1)) < 1:
            return False
        if np.mean(_distances(_tree(surface), self.front) < _COVERING) > 0.7:
            return False  # another skin in the same place: a copy, a scan, a level of detail
        points = _samples(surface)
        distances = _distances(self.tree, points)
        if self.key_names & {plain_name(block.name) for block in key_blocks(other)}:
            return bool(np.quantile(distances, 0.8) < _NEAR)
        if (key_blocks(other) or _related(other, self.face)) and np.quantile(distances, 0.8) < _HUGGING:
            return True
        return self._enclosure(points) > 0.75 * max(self.enclosure, 0.4)

    def _surface(self, part: Object, bone: str) -> Surface:
        matrix = self.frame @ placement(part, bone, self.face, self.bone)
        return Surface(transformed(matrix, shaped_basis(part, self.build)), triangles(mesh_of(part), matrix[:, :3]))

    def _enclosure(self, points: Floats) -> float:
        """The share of rays from the points that meet the face."""
        rays = product(points.tolist(), _DIRECTIONS)
        return float(np.mean([self.tree.ray_cast(point, direction, 2.0)[0] is not None for point, direction in rays]))


def _tree(surface: Surface) -> BVHTree:
    return BVHTree.FromPolygons(surface.vertices.tolist(), surface.triangles.tolist(), all_triangles=True)


def _distances(tree: BVHTree, points: Floats) -> Floats:
    return np.array([tree.find_nearest(point)[3] for point in points.tolist()], float)


def _samples(surface: Surface) -> Floats:
    """Triangle centres, spread evenly by area."""
    areas = np.cumsum(np.linalg.norm(surface.area_vectors(), axis=1))
    chosen = np.searchsorted(areas, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas[-1])
    return surface.vertices[surface.triangles[chosen]].mean(axis=1)
