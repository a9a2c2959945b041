"""The connected surface that the face belongs to, as seen in some frame."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints
from ..face.face_bones import face_bones
from ..face.model import Face
from ..face.survey import Role
from ..face.validation import FEWEST_SKIN_VERTICES, validate_skin
from ..geometry.alignment import transformed
from ..geometry.clouds import scattered
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface
from ..geometry.winding import inward_triangles, pieces, sides
from .relief import centrality, view_of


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
    activity: Floats  # (V,): about how many keys move each vertex, or on a face without any, how many of its bones
    key_counts: Floats  # (V,): likewise, however little each moves it
    frame: Floats  # (4, 4), from the artist's frame to the one that everything below is in

    @cached_property
    def points(self) -> Floats:
        return transformed(self.frame, self.face.neutral)

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.points, self.face.triangles[self.triangles])

    def part_means(self, values: Floats) -> Floats:
        """The mean over each vertex's part, (V,)."""
        return (np.bincount(self.parts, values) / np.bincount(self.parts))[self.parts]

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
        return np.einsum("kpci,pc->kpi", corners.reshape(len(corners), len(spots.triangles), 3, 3), spots.barycentric)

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


def moved_skins(face: Face, roles: Ints) -> Iterator[Skin]:
    """The part with the most moving surface, and the large one behind what moves; none if nothing does.

    roles: (V,), the artist's, or -1.
    """
    whole = _unchosen(face)
    parts, is_free = whole.parts, np.isin(roles, (-1, Role.SKIN))
    if not (whole.areas * whole.activity).any():
        return
    if (roles == Role.SKIN).any():
        masks = [np.isin(parts, parts[roles == Role.SKIN]) & is_free]
    else:
        moving = whole.areas * np.sqrt(whole.activity) * is_free
        candidates = dict.fromkeys([np.bincount(parts, moving).argmax(), _backing(whole, is_free)])
        masks = [(parts == part) & is_free for part in candidates]
    counts = [np.count_nonzero(whole.areas[mask]) for mask in masks]
    validate_skin(max(counts))
    yield from (_chosen(whole, mask) for mask, count in zip(masks, counts) if count >= FEWEST_SKIN_VERTICES)


def skin_in_view(face: Face, own_triangles: Bools, frame: Floats, roles: Ints) -> Skin:
    """The part that fills most of a face that lies in this frame, unless the artist chose one."""
    whole = _unchosen(face)
    parts, is_free = whole.parts, np.isin(roles, (-1, Role.SKIN))
    among = np.flatnonzero(own_triangles & is_free[face.triangles[:, 0]])
    surface = Surface(transformed(frame, face.neutral), face.triangles[among])
    grid = view_of(surface, 3).points
    seen = first_hits(surface, grid[centrality(grid) > 0][:, ::2])[0]
    seen = among[seen[seen >= 0]]
    # A fringe or a veil may hide more of the face than it leaves, but no key moves it.
    corners = face.triangles[seen, 0]
    main = np.bincount(parts[corners], 1 + 3 * (whole.activity[corners] > 0), 1).argmax()
    mask = (np.isin(parts, parts[roles == Role.SKIN]) if (roles == Role.SKIN).any() else parts == main) & is_free
    validate_skin(np.count_nonzero(whole.areas[mask]))
    skin = replace(_chosen(whole, mask), frame=frame)
    # A ragged sheet has no inside to tell by.
    if Surface(skin.points, skin.face.triangles[seen[mask[corners]]]).area_vectors()[:, 1].sum() > 0:
        return replace(skin, face=replace(skin.face, triangles=skin.face.triangles[:, ::-1]))
    return skin


def skin_of(face: Face, mask: Bools) -> Skin:
    """These vertices, (V,), turned to face outward."""
    return _chosen(_unchosen(face), mask)


def still_skin(face: Face, mask: Bools) -> Skin:
    """Likewise, with no key and no bone."""
    count = len(mask)
    return skin_of(Face(face.neutral, face.triangles, csr_array((0, 3 * count)), (), csr_array((count, 0)), ()), mask)


def vertex_areas(face: Face) -> Floats:
    areas = np.linalg.norm(Surface(face.neutral, face.triangles).area_vectors(), axis=1)
    return np.bincount(face.triangles.ravel(), np.repeat(areas / 3, 3), len(face.neutral))


def _unchosen(face: Face) -> Skin:
    count, areas = len(face.neutral), vertex_areas(face)
    activity, key_counts = _activity(face, areas)
    if not activity.any():
        weights = face.skin_weights[:, np.flatnonzero(face_bones(face.neutral, face.skin_weights))]
        activity, key_counts = np.sqrt(weights).sum(axis=1), (weights > 0).sum(axis=1)
    parts = pieces(sides(face.triangles), count)
    return Skin(face, parts, np.zeros(count, bool), np.zeros(0, int), areas, activity, key_counts, np.eye(4))


def _chosen(whole: Skin, mask: Bools) -> Skin:
    face = whole.face
    triangles = np.flatnonzero(mask[face.triangles].all(1))
    outward = face.triangles.copy()
    outward[triangles] = find_outside(Surface(face.neutral, face.triangles[triangles]))
    return replace(whole, face=replace(face, triangles=outward), mask=mask, triangles=triangles)


def _backing(whole: Skin, is_free: Bools) -> int:
    """Of the parts that are as large as all that is busy, the one that lies nearest to it."""
    points, parts = whole.face.neutral, whole.parts
    busy = np.flatnonzero((whole.areas > 0) & (whole.key_counts >= 0.6 * whole.key_counts[whole.areas > 0].max()))
    areas = np.bincount(parts, whole.areas * is_free)
    is_large = areas >= min(3 * points[busy].var(axis=0).sum(), areas.max())
    mesh = Surface(points, whole.face.triangles[is_large[parts[whole.face.triangles[:, 0]]]])
    blend = scattered(mesh, 20_000)[0]
    nearest = KDTree(blend @ points).query(points[busy[:: len(busy) // 2000 + 1]])[1]
    return int(np.bincount(parts[blend.indices[3 * nearest]]).argmax())


def find_outside(skin: Surface) -> Ints:
    """Its triangles, all facing out. Those that were doubled to be seen from both sides turn with their originals."""
    _, firsts, copies = np.unique(np.sort(skin.triangles), axis=0, return_index=True, return_inverse=True)
    single = skin.triangles[firsts]
    inward = inward_triangles(Surface(skin.vertices, single))
    return np.where(inward[:, None], single[:, ::-1], single)[copies.ravel()]


def _activity(face: Face, areas: Floats) -> tuple[Floats, Floats]:
    (activity, counts), spans, shares = np.zeros((2, len(areas))), [], []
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
        counts[moved] += share > 0.01
    return activity, counts
