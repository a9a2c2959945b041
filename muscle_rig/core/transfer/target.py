"""The face that receives the deformations. Only its shape is looked at, never its keys."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints
from ..face.model import Face
from ..face.skin import Skin, still_skin
from ..face.survey import Role
from ..face.welding import first_occurrences
from ..geometry.alignment import carried
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface
from ..geometry.winding import pieces, sides, twin_sides
from .relief import centrality, view_of
from .rims import Rim


@dataclass(frozen=True)
class Target:
    skin: Skin  # straightened: turned, and scaled along each axis, to lie as the source does
    stretch: Floats  # (3,): from there to its own proportions
    roles: Ints  # (V,)
    lining: Bools  # (V,)
    rims: dict[str, Rim]  # of the openings that are not sealed
    features: Floats  # (28, 3), straightened

    @property
    def points(self) -> Floats:
        """Upright and life size, but in its own proportions, so that what is rigid stays so; (V, 3)."""
        return self.skin.points * self.stretch


def weld_seams(mesh: Surface) -> tuple[Surface, Ints]:
    """The mesh with its coincident borders joined, and each vertex's number in it. Lips that only touch stay apart."""
    inner = np.zeros(mesh.triangles.size, bool)
    inner[twin_sides(mesh.triangles)] = True
    border = np.unique(sides(mesh.triangles)[~inner])
    size = np.ptp(mesh.vertices[np.unique(mesh.triangles)], axis=0).max()
    places, firsts, copies = np.unique(mesh.vertices[border], axis=0, return_index=True, return_inverse=True)
    close = firsts[KDTree(places).query_pairs(1e-6 * size, output_type="ndarray")]
    welded = pieces(np.r_[border[close], np.c_[border, border[firsts[copies.ravel()]]]], len(mesh.vertices))
    return Surface(mesh.vertices[first_occurrences(welded)].astype(float), welded[mesh.triangles]), welded


def straightened_skin(face: Face, own_triangles: Bools, frame: Floats, roles: Ints) -> Skin:
    """The connected part that fills most of the face, unless the artist chose one. roles: (V,), or -1."""
    surface = Surface(carried(frame, face.neutral), face.triangles[own_triangles])
    grid = view_of(surface, 3).points
    seen = first_hits(surface, grid[centrality(grid) > 0][:, ::2])[0]
    seen = np.flatnonzero(own_triangles)[seen[seen >= 0]]
    parts = pieces(sides(face.triangles), len(face.neutral))
    main = np.bincount(parts[face.triangles[seen, 0]], minlength=1).argmax()
    chosen = np.isin(parts, parts[roles == Role.SKIN]) if (roles == Role.SKIN).any() else parts == main
    skin = replace(still_skin(face, chosen & np.isin(roles, (-1, Role.SKIN))), frame=frame)
    # A ragged sheet has no inside to tell by.
    if Surface(skin.points, skin.face.triangles[seen]).area_vectors()[:, 1].sum() > 0:
        return replace(skin, face=replace(skin.face, triangles=skin.face.triangles[:, ::-1]))
    return skin
