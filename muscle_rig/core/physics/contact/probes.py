"""The points where contact is tested: the visible skin's vertices, more on its large triangles, and the nodes."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import eye_array, vstack

from ...anatomy.rig import Rig
from ...anatomy.tissue import skin_triangles
from ...arrays import Bools, Floats, Ints, Sparse
from ...compiled.blends import blended
from ...face.model import Part
from ...face.pose import Pose
from ...geometry import tetrahedra
from ...geometry.samples import sample_surface
from ...geometry.smoothing import limit_surface
from ...geometry.surface import Surface
from ..drive import Drive
from .narrowing import Narrowing

_LARGE = 5.0  # mm: a triangle with a longer edge gets probes of its own
_SPACING = 4.5


@dataclass(frozen=True)
class Sculpt:
    """The probes in a pose, before any correction."""

    pose: Pose
    points: Floats  # (P, 3)
    normals: Floats  # (S, 3), of those on the skin; a little short between vertices
    jaw: Floats  # (3, 4)


class Probes:
    """The first are the skin's vertices, which `triangles` joins; the first `on_skin` lie on the skin."""

    def __init__(self, rig: Rig, subdivided: bool) -> None:
        survey, flesh = rig.survey, rig.flesh
        self._jaw, self._nodes = survey.jaw, flesh.nodes
        self._chosen_nodes: Ints | slice = slice(None)
        is_embedded = np.zeros(len(survey.roles), bool)
        is_embedded[flesh.moved] = flesh.embedding.sum(axis=1) > 0.99
        triangles = skin_triangles(survey, flesh.nodes.min(axis=0), flesh.nodes.max(axis=0))
        vertices, triangles = np.unique(triangles[is_embedded[triangles].all(axis=1)], return_inverse=True)
        self.vertices, self.triangles, self.vertex_count = vertices, triangles.reshape(-1, 3), len(vertices)
        self._face = Part(survey.face, vertices)

        surface = Surface(self._face.neutral, self.triangles)
        self.blend, skin_areas = _spread(surface)
        self.on_skin = len(skin_areas)
        self.is_lining = self.blend @ survey.lining[vertices].astype(float) > 0.5
        self._shown = self.blend @ limit_surface(surface) if subdivided else self.blend
        self.rows = np.asarray(np.searchsorted(flesh.moved, vertices))  # of the vertices, in a correction
        on_nodes = self._shown @ flesh.embedding[self.rows]
        self.embedding: Sparse = vstack([on_nodes, eye_array(len(flesh.nodes))], "csr")

        volumes = tetrahedra.volumes(flesh.nodes, flesh.tets)
        self.areas = np.r_[skin_areas, flesh.node_volumes() / np.cbrt(5 * volumes.mean())]
        neutral = Pose(np.zeros(len(survey.face.key_names)), np.zeros((0, 3, 4)), np.zeros(0))
        self.rest = self._sculpt(neutral, np.zeros_like(flesh.nodes), np.eye(3, 4))

    def sculpt(self, at: Drive) -> Sculpt:
        morph = at.morph if at.bent is None else at.morph - at.bent  # the nodes are tested against the skull alone
        return self._sculpt(at.pose, morph, self._jaw.motion(at.pose.weights, at.pose.bones), at.flexed)

    def displaced(self, sculpt: Sculpt, offsets: Floats) -> Sculpt:
        """offsets: of the skin's vertices."""
        points = sculpt.points.copy()
        points[: self.on_skin] += blended(self._shown, offsets)
        return replace(sculpt, points=points)

    def narrowing(self, is_watched: Bools, is_needed: Bools) -> Narrowing:
        """is_needed: the watched probes and their partners. They need their normals, and so their neighbours."""
        is_placed = is_needed.copy()
        is_placed[self.blend[np.flatnonzero(is_needed[: self.on_skin])].indices] = True
        is_placed[self.triangles[is_placed[self.triangles].any(axis=1)]] = True
        is_kept = is_placed.copy()
        is_kept[self._shown[np.flatnonzero(is_placed[: self.on_skin])].indices] = True
        return Narrowing(is_watched, is_placed, np.flatnonzero(is_kept))

    def narrowed(self, to: Narrowing) -> "Probes":
        own, kept = copy(self), to.kept
        vertices, skin = kept[kept < self.vertex_count], kept[kept < self.on_skin]
        own.vertex_count, own.on_skin, own.triangles = len(vertices), len(skin), to.triangles(self.triangles)
        own.vertices, own.rows = self.vertices[vertices], self.rows[vertices]
        own._face = self._face.narrowed(vertices)
        own.blend, own._shown = (matrix[skin][:, vertices] for matrix in (self.blend, self._shown))
        own.is_lining, own.embedding, own.areas = self.is_lining[skin], self.embedding[kept], self.areas[kept]
        own._chosen_nodes = kept[len(skin) :] - self.on_skin
        own._nodes = self._nodes[own._chosen_nodes]
        own.rest = replace(self.rest, points=self.rest.points[kept], normals=self.rest.normals[skin])
        return own

    def _sculpt(self, pose: Pose, morph: Floats, jaw: Floats, flexed: Floats | None = None) -> Sculpt:
        skin = blended(self._shown, self._face.positions(pose))
        if flexed is not None:
            skin += blended(self.embedding, flexed)[: self.on_skin]
        normals = Surface(skin[: self.vertex_count], self.triangles).vertex_normals()
        return Sculpt(
            pose, np.vstack([skin, self._nodes + morph[self._chosen_nodes]]), blended(self.blend, normals), jaw
        )


def _spread(surface: Surface) -> tuple[Sparse, Floats]:
    """The skin's probes as blends of its vertices, and the area that each stands for."""
    corners = surface.vertices[surface.triangles]
    large = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1) > _LARGE
    areas = np.linalg.norm(surface.area_vectors(), axis=1) * np.where(large, 0.5, 1)
    vertices = eye_array(len(surface.vertices), format="csr")
    vertex_areas = np.bincount(surface.triangles.ravel(), np.repeat(areas / 3, 3))
    if not large.any():
        return vertices, vertex_areas
    samples = sample_surface(Surface(surface.vertices, surface.triangles[large]), _SPACING)
    return vstack([vertices, samples.blend], "csr"), np.r_[vertex_areas, samples.areas / 2]
