"""The volume of the sample face's lips, from its skin alone."""

import bpy  # noqa: F401  (makes mathutils importable)
import numpy as np
from mathutils.bvhtree import BVHTree
from scipy.spatial import Delaunay

from muscle_rig.core.arrays import Floats, Ints
from muscle_rig.core.face.sample_head import PARTS, Head

_DEPTH = 0.014  # metres behind the front of the lips


def lip_tetrahedra(head: Head) -> Ints:
    """Between the skin's own vertices, filling both lips; (T, 4), of positive volume in the neutral."""
    quads, (x, y, _) = head.quads[head.parts == PARTS.index("skin")], head.vertices.T
    red = np.intersect1d(quads, np.flatnonzero(head.lips > 0.5))
    red = red[y[red] < y[red].min() + _DEPTH + 15 * x[red] ** 2]  # the mouth curves back towards its corners
    drops = -head.keys["jawOpen"][red, 2]
    lips = (red[side * (drops - (drops.min() + drops.max()) / 2) > 0] for side in (-1, 1))
    tets = np.concatenate([lip[Delaunay(head.vertices[lip]).simplices] for lip in lips])
    skin = BVHTree.FromPolygons(head.vertices.tolist(), quads.tolist())
    centres = head.vertices[tets].mean(axis=1)
    nearest, normals = np.array([skin.find_nearest(centre)[:2] for centre in centres]).swapaxes(0, 1)
    tets = tets[((centres - nearest) * normals).sum(axis=1) < 0]
    return np.where(_volumes(head.vertices, tets)[:, None] > 0, tets, tets[:, [1, 0, 2, 3]])


def volume(vertices: Floats, tets: Ints) -> float:
    return float(_volumes(vertices, tets).sum())


def _volumes(vertices: Floats, tets: Ints) -> Floats:
    return np.linalg.det(vertices[tets[:, 1:]] - vertices[tets[:, :1]]) / 6
