"""The edges of the lips and lids, in pairs, and the skin that each edge takes along."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import block_array, csr_array, hstack, vstack
from scipy.sparse.csgraph import dijkstra

from ..arrays import Floats, Ints, Sparse
from ..geometry.ramps import smoothstep
from ..geometry.samples import blend_matrix
from ..geometry.winding import edge_lengths
from ..registration.apertures import Aperture
from ..registration.skin import Skin, Spots

MOUTH = "mouth"  # the eyes go by their sides, ".R" and ".L"
PAIRS = 15  # from the corner at -X to that at +X; in each corner the pair is one point


@dataclass(frozen=True)
class Rim:
    blend: Sparse  # (2 PAIRS, V): the upper edge and then the lower, from values at the vertices
    points: Floats  # (V, 3): the mesh that it is on
    distances: Floats  # (2, V): along the skin, from the upper and from the lower edge

    def edges(self, values: Floats) -> Floats:
        """From (V, 3) to (2, PAIRS, 3)."""
        return (self.blend @ values).reshape(2, PAIRS, 3)

    @cached_property
    def width(self) -> float:
        return float(np.ptp(self.edges(self.points)[0, :, 0]))

    def sides(self) -> Ints:
        """1 on the upper lip or lid, -1 on the lower, and 0 elsewhere; (V,)."""
        x = self.edges(self.points)[0, :, 0]
        near = (self.distances.min(0) < 0.6 * self.width) & (self.points[:, 0] > x[0]) & (self.points[:, 0] < x[-1])
        return np.sign(self.distances[1] - self.distances[0]).astype(int) * near

    def spread(self, moves: Floats) -> Floats:
        """A smooth displacement of the skin, (V, 3), that moves the edges so, (2, PAIRS, 3)."""
        shapes, inverse = self._shapes
        return shapes @ (inverse @ moves.reshape(-1, 3))

    @cached_property
    def _shapes(self) -> tuple[Sparse, Floats]:
        """How far each point of the edges takes each vertex along, (V, 2 PAIRS); and the inverse of that on the rim."""
        reach = 0.55 * self.width
        near = np.flatnonzero(self.distances.min(0) < reach)
        distances, x = self.distances[:, near], self.edges(self.points)[0, :, 0]
        column = np.interp(self.points[near, 0], np.maximum.accumulate(x), np.arange(PAIRS))
        # Away from the edge each hat widens, so that the rim's ripples die out.
        widths = 0.8 + distances.min(0) * PAIRS / self.width / 2
        hats = np.exp(-np.square((column[:, None] - np.arange(PAIRS)) / widths[:, None]))
        hats /= hats.sum(1, keepdims=True)
        shares = distances[::-1] ** 2 / np.square(distances).sum(0) * smoothstep(distances.min(0), reach, 0)
        lift = csr_array((np.ones(len(near)), (near, np.arange(len(near)))), shape=(len(self.points), len(near)))
        shapes = lift @ hstack([csr_array(hats * share[:, None]) for share in shares], format="csr")
        on_rim = (self.blend @ shapes).toarray()
        # A coarse mesh has fewer vertices on the rim than there are pairs.
        bends = np.kron(np.eye(2), np.diff(np.eye(PAIRS), 2, axis=0))
        return shapes, np.linalg.solve(on_rim.T @ on_rim + 0.03 * bends.T @ bends + 1e-4 * np.eye(2 * PAIRS), on_rim.T)


def rim_of(skin: Skin, aperture: Aperture) -> Rim:
    def blend(spots: Spots) -> Sparse:
        return blend_matrix(skin.face.triangles[spots.triangles], spots.barycentric, len(skin.points))

    columns = np.rint(np.linspace(-1, len(aperture.upper.triangles), PAIRS)[1:-1]).astype(int)
    corners, edges = blend(aperture.corners), (aperture.upper, aperture.lower)
    rows = [row for edge in edges for row in (corners[[0]], blend(edge.at(columns)), corners[[1]])]
    return Rim(csr_array(vstack(rows)), skin.points, np.array([_distances(skin, edge) for edge in edges]))


def detour(skin: Skin, aperture: Aperture) -> float:
    """How much longer the way across the middle of an aperture is along the skin than through the air."""
    middle = np.array([len(aperture.upper.triangles) // 2])
    upper, lower = aperture.upper.at(middle), aperture.lower.at(middle)
    along = skin.sample(_distances(skin, upper)[:, None], lower).item()
    return along - float(np.linalg.norm(skin.locate(upper) - skin.locate(lower)))


def _distances(skin: Skin, spots: Spots) -> Floats:
    """Along the skin from the nearest of the spots, (V,). They are joined to one more vertex, where the walk starts."""
    corners = skin.face.triangles[spots.triangles]
    first = np.full(len(skin.points), np.inf)
    np.minimum.at(first, corners, np.linalg.norm(skin.points[corners] - skin.locate(spots)[:, None], axis=2) + 1e-6)
    links = csr_array(np.where(np.isfinite(first), first, 0)[None])
    graph = block_array([[edge_lengths(skin.surface), None], [links, csr_array((1, 1))]], format="csr")
    graph.indices, graph.indptr = graph.indices.astype(np.int32), graph.indptr.astype(np.int32)
    return dijkstra(graph, indices=len(first))[:-1].clip(max=1e3)
