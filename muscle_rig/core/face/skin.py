"""The connected surface that the face belongs to, as seen in some frame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Bools, Floats, Ints
from ..geometry.alignment import transformed
from ..geometry.surface import Surface
from ..geometry.winding import inward_triangles, pieces, sides
from .model import Face
from .survey import Role
from .validation import not_a_face, validate_skin


class Spots(NamedTuple):
    """Places on the skin that move with it."""

    triangles: Ints  # (...,), of the face; -1 for nowhere
    barycentric: Floats  # (..., 3)

    def at(self, *index: int | slice | Ints) -> "Spots":
        return Spots(self.triangles[index], self.barycentric[index])


@dataclass(frozen=True)
class Skin:
    face: Face  # welded, in the artist's frame: turning every key for each trial frame would be slow
    parts: Ints  # (V,): the connected part of each vertex
    mask: Bools  # (V,)
    triangles: Ints  # which of the face's are skin
    areas: Floats  # (V,), of every part, in the artist's units
    activity: Floats  # (V,): about how many keys move each vertex
    frame: Floats  # (4, 4), from the artist's frame to the one that everything below is in

    @cached_property
    def points(self) -> Floats:
        return transformed(self.frame, self.face.neutral)

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.points, self.face.triangles[self.triangles])

    def reframed(self, change: Floats) -> "Skin":
        return replace(self, frame=change @ self.frame)

    def displacement(self, weights: Floats) -> Floats:
        """weights: (K,). Returns (V, 3)."""
        return (weights @ self.face.keys).reshape(-1, 3) @ self.frame[:3, :3].T

    def motions(self, vertices: Ints) -> Floats:
        """Every key's displacement of these vertices, (K, P, 3)."""
        return key_motions(self.face, vertices) @ self.frame[:3, :3].T

    def spot_motions(self, spots: Spots) -> Floats:
        """Every key's displacement of these spots, (K, P, 3)."""
        corners = self.motions(self.face.triangles[spots.triangles].ravel())
        return np.einsum("kpci,pc->kpi", corners.reshape(len(corners), -1, 3, 3), spots.barycentric)

    def spot_bones(self, spots: Spots) -> Floats:
        """Every bone's weight at these spots, (P, B)."""
        corners = self.face.skin_weights[self.face.triangles[spots.triangles].ravel()].toarray()
        return np.einsum("pcb,pc->pb", corners.reshape(len(spots.triangles), 3, corners.shape[1]), spots.barycentric)

    def sample(self, values: Floats, spots: Spots) -> Floats:
        """Vectors on the vertices, (V, 3), at the spots."""
        return np.einsum("...ci,...c->...i", values[self.face.triangles[spots.triangles]], spots.barycentric)

    def locate(self, spots: Spots) -> Floats:
        return self.sample(self.points, spots)


def key_motions(face: Face, vertices: Ints) -> Floats:
    """Every key's displacement of these vertices, (K, P, 3)."""
    return face.keys_of(vertices).toarray().reshape(len(face.key_names), len(vertices), 3).astype(np.float64)


def find_skin(face: Face, roles: Ints) -> Skin:
    """The part with the most moving surface, turned to face outward. roles: (V,), the artist's, or -1."""
    parts, areas = _parts_and_areas(face)
    activity = _activity(face, areas)
    if (roles == Role.SKIN).any():
        chosen = np.isin(parts, parts[roles == Role.SKIN])
    else:
        chosen = parts == np.bincount(parts, areas * np.sqrt(activity) * (roles < 0)).argmax()
    mask = chosen & np.isin(roles, (-1, Role.SKIN))
    validate_skin(np.count_nonzero(areas[mask]))
    if not (areas * activity)[mask].any():
        raise not_a_face("no key moves its skin")
    return _skin(face, parts, mask, areas, activity)


def still_skin(face: Face, mask: Bools) -> Skin:
    """These vertices, (V,), as the skin of a face that nothing moves: it has no bones, and one empty key."""
    count = len(mask)
    still = Face(face.neutral, face.triangles, csr_array((1, 3 * count)), ("",), csr_array((count, 0)), ())
    parts, areas = _parts_and_areas(face)
    return _skin(still, parts, mask, areas, np.zeros(count))


def _parts_and_areas(face: Face) -> tuple[Ints, Floats]:
    count = len(face.neutral)
    triangle_areas = np.linalg.norm(Surface(face.neutral, face.triangles).area_vectors(), axis=1)
    areas = np.bincount(face.triangles.ravel(), np.repeat(triangle_areas / 3, 3), count)
    return pieces(sides(face.triangles), count), areas


def _skin(face: Face, parts: Ints, mask: Bools, areas: Floats, activity: Floats) -> Skin:
    triangles = np.flatnonzero(mask[face.triangles].all(1))
    outward = face.triangles.copy()
    outward[triangles] = find_outside(Surface(face.neutral, face.triangles[triangles]))
    return Skin(replace(face, triangles=outward), parts, mask, triangles, areas, activity, np.eye(4))


def find_outside(skin: Surface) -> Ints:
    """Its triangles, all facing out. Those that were doubled to be seen from both sides turn with their originals."""
    _, firsts, copies = np.unique(np.sort(skin.triangles), axis=0, return_index=True, return_inverse=True)
    single = skin.triangles[firsts]
    inward = inward_triangles(Surface(skin.vertices, single))
    return np.where(inward[:, None], single[:, ::-1], single)[copies.ravel()]


def _activity(face: Face, areas: Floats) -> Floats:
    activity, spans, shares = np.zeros(len(areas)), [], []
    noise = 1e-6 * np.ptp(face.neutral[areas > 0], axis=0).max() if areas.any() else np.inf
    for start, stop in zip(face.keys.indptr, face.keys.indptr[1:], strict=False):
        squares = np.bincount(
            face.keys.indices[start:stop] // 3, face.keys.data[start:stop].astype(float) ** 2, len(areas)
        )
        if (largest := squares[areas > 0].max(initial=0)) > noise**2:
            moved = np.flatnonzero(squares > 1e-3 * largest)
            shares.append((moved, squares[moved] / largest))
            spans.append(areas[moved] @ shares[-1][1])
    # A key that reshapes the whole body counts for no more than an ordinary expression.
    ordinary = np.quantile(spans, 0.25) if spans else 0
    for (moved, share), span in zip(shares, spans, strict=True):
        activity[moved] += share / (1 + (span / (10 * ordinary)) ** 2)
    return activity
