"""Joining what export split at seams. Closed lips and lids stay apart, because some key or bone parts them."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..geometry.winding import opposite_sides, pieces, sides
from .model import Face


def weld(face: Face) -> Ints:
    """Each vertex's number in the welded mesh, (V,), in order of first occurrence."""
    size = np.ptp(face.neutral[np.unique(face.triangles)], axis=0).max()
    # Vertices that agree in a few random poses agree in all of them.
    random = np.random.default_rng(0)
    keyed = (random.normal(size=(2, len(face.key_names))) @ face.keys).reshape(2, -1, 3)
    is_bone = np.array([bool(name) for name in face.bone_names])  # the others only say which object a vertex is in
    boned = face.skin_weights @ (random.normal(size=(len(is_bone), 2)) * is_bone[:, None])
    marks = np.c_[face.neutral, *keyed / 10, boned * size / 1000]
    distinct, copies = np.unique(marks, axis=0, return_inverse=True)
    pairs = KDTree(distinct, balanced_tree=False).query_pairs(1e-6 * size, p=np.inf, output_type="ndarray")
    groups = pieces(pairs, len(distinct))[copies.ravel()]

    # A seam has one triangle on either side. What merely touches the skin, as tear lines do, stays a part of its own.
    edges = sides(face.triangles)
    seams = edges[opposite_sides(groups[face.triangles]), 0].T
    parts = pieces(np.r_[edges, seams], len(groups)).astype(np.int64)
    groups = np.unique((parts << 32) + groups, return_inverse=True)[1]
    return np.argsort(np.argsort(first_occurrences(groups)))[groups]


def first_occurrences(welded: Ints) -> Ints:
    """For each welded vertex, the first of the artist's vertices that became it."""
    return np.unique(welded, return_index=True)[1]


def widest_cracks(face: Face, welded: Ints) -> Floats:
    """How far each key parts vertices that were welded, along any axis, (K,)."""
    originals = first_occurrences(welded)[welded]
    copies = np.flatnonzero(originals != np.arange(len(welded)))
    if not len(copies):
        return np.zeros(len(face.key_names))
    return abs(face.keys_of(copies) - face.keys_of(originals[copies])).max(axis=1).toarray().ravel()


def welded_face(face: Face, welded: Ints) -> Face:
    kept = first_occurrences(welded)
    return replace(
        face,
        neutral=face.neutral[kept].astype(np.float64),
        triangles=welded[face.triangles],
        keys=face.keys_of(kept),
        skin_weights=face.skin_weights[kept],
    )
