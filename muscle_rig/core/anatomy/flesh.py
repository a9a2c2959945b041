"""The tetrahedral flesh of a face at rest, and the skin that it carries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, vstack
from scipy.sparse.csgraph import dijkstra

from ..arrays import Bools, Floats, Ints, Sparse
from ..errors import RigError
from ..face.pose import Bends
from ..face.survey import Survey
from ..geometry import tetrahedra
from ..geometry.lattice import TETS_PER_CELL
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface
from .meshing import Mesh
from .poisson import Poisson, SkinCondition, skin_condition
from .riding import riders
from .tissue import Tissue, skin_triangles

_FADE = 10.0  # mm over which a correction dies away in the lining beyond the flesh
_LEAST_CARRIED = 1e-3


@dataclass(frozen=True)
class Flesh:
    nodes: Floats  # (N, 3)
    tets: Ints  # (T, 4); five in a row are a cell
    fractions: Floats  # (T,): how much of each is flesh
    is_border: Bools  # (N,): follows the keys
    is_lid: Floats  # (T / 5,), 0 to 1: lids are thinner than a cell, whose volume then means nothing
    skin: SkinCondition
    moved: Ints  # (R,): the vertices that a correction moves
    embedding: Sparse  # (R, N): their correction from the nodes'

    def node_volumes(self) -> Floats:
        """Of flesh, (N,)."""
        volumes = tetrahedra.volumes(self.nodes, self.tets) * self.fractions
        return tetrahedra.to_nodes(self.tets, volumes, len(self.nodes))

    def poisson(self) -> Poisson:
        return Poisson(self.nodes, self.tets, self.fractions, self.skin)

    def bent(self, bends: Bends) -> Floats:
        """The bends, carried to the nodes, (N, 3)."""
        return self._kept_poisson.morph(bends.spread(bends.offsets, np.arange(self.skin.load.shape[1])))

    @cached_property
    def _kept_poisson(self) -> Poisson:
        return self.poisson()


def build_flesh(survey: Survey, tissue: Tissue, mesh: Mesh) -> Flesh:
    fractions = np.bincount(mesh.voxel_tets, mesh.voxel_shares, len(mesh.tets))
    samples = tissue.samples
    embedded, on_tissue = mesh.embed_skin(samples.points, samples.normals)
    on_tissue_samples = samples.select(on_tissue)
    skin = skin_condition(embedded, on_tissue_samples.blend, on_tissue_samples.areas)
    closing = Poisson(mesh.nodes, mesh.tets, fractions, skin).morph(-survey.opening)
    nodes = mesh.nodes + _without_inversions(mesh.nodes, mesh.tets, closing)
    moved, embedding = _embedded_vertices(survey, tissue, mesh)
    cell_centres = nodes[mesh.tets[TETS_PER_CELL - 1 :: TETS_PER_CELL]].mean(axis=1)
    return Flesh(nodes, mesh.tets, fractions, mesh.is_border, lid_weights(survey, cell_centres), skin, moved, embedding)


def lid_weights(survey: Survey, points: Floats) -> Floats:
    """1 in the eyelids, falling to 0 beyond the rim of the orbit."""
    weights = np.zeros(len(points))
    for side in (".R", ".L"):
        inner, outer, upper, lower = (
            survey.features[name + side] for name in ("eye_inner", "eye_outer", "lid_upper", "lid_lower")
        )
        half_size = np.array([abs(outer[0] - inner[0]) / 2 + 7, 40, abs(upper[2] - lower[2]) / 2 + 11])
        centre = (inner + outer + upper + lower) / 4 + (0, 0, 2)
        weights += smoothstep(np.linalg.norm((points - centre) / half_size, axis=1), 1.5, 1.0)
    return weights.clip(max=1)


def _without_inversions(nodes: Floats, tets: Ints, displacement: Floats) -> Floats:
    """The displacement, smoothed wherever it would crush a tetrahedron."""
    least = 0.25 * tetrahedra.volumes(nodes, tets)
    displacement = displacement.copy()
    for _ in range(500):
        crushed = tets[tetrahedra.volumes(nodes + displacement, tets) < least]
        if not len(crushed):
            return displacement
        means = displacement[crushed].mean(axis=1, keepdims=True)
        displacement[crushed] += 0.2 * (means - displacement[crushed])
    raise RigError("The flesh crumples when the mouth closes. Check the feature points on the lips and build again.")


def _embedded_vertices(survey: Survey, tissue: Tissue, mesh: Mesh) -> tuple[Ints, Sparse]:
    """Skin on the flesh is embedded in it. Skin just beyond follows the nearest that is, and hair rides on both."""
    opened = Surface(survey.face.neutral + survey.opening, skin_triangles(survey, tissue.low - 30, tissue.high + 30))
    skin, count = np.unique(opened.triangles), len(opened.vertices)
    embedding, on_tissue = mesh.embed_skin(opened.vertices[skin], opened.vertex_normals()[skin])
    embedded = skin[on_tissue]

    starts, ends = opened.triangles.ravel(), np.roll(opened.triangles, 1, axis=1).ravel()
    lengths = np.linalg.norm(opened.vertices[starts] - opened.vertices[ends], axis=1) + 1e-9
    edges = coo_array((lengths, (starts.astype(np.int32), ends.astype(np.int32))), shape=(count, count)).tocsr()
    distances, _, leaders = dijkstra(edges, False, embedded, return_predecessors=True, limit=_FADE, min_only=True)

    moved = np.flatnonzero(distances < _FADE)
    rows = diags_array(smoothstep(distances[moved], _FADE, 0)) @ embedding[np.searchsorted(embedded, leaders[moved])]
    hair, anchors = riders(survey, opened)
    carried = csr_array(anchors[:, moved] @ rows)
    is_carried = carried.sum(axis=1) > _LEAST_CARRIED
    order = np.argsort(vertices := np.r_[moved, hair[is_carried]])
    rows = vstack([rows, carried[np.flatnonzero(is_carried)]], "csr")[order]
    # As the kernels are compiled ahead. NumPy 1 on Windows would leave them at 32 bits.
    rows.indices, rows.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    return vertices[order], rows
