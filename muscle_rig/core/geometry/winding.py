"""Which vertices of a mesh hang together, and which way its triangles face."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..arrays import Bools, Ints, Sparse
from .surface import Surface


def pieces(pairs: Ints, count: int) -> Ints:
    """The connected piece of each of `count` things, numbered by first occurrence. pairs: (E, 2)."""
    links = csr_array((np.ones(len(pairs), bool), pairs.T.astype(np.int32)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def sides(triangles: Ints) -> Ints:
    """Each triangle's three directed edges, (3 T, 2)."""
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def opposite_sides(triangles: Ints) -> Ints:
    """For each edge of exactly two triangles, its two rows of `sides`, (2, E)."""
    ends = sides(triangles).astype(np.int64)
    proper = np.flatnonzero(np.repeat((ends[:, 0] != ends[:, 1]).reshape(-1, 3).all(1), 3))
    names = (np.minimum(*ends[proper].T) << 32) + np.maximum(*ends[proper].T)
    order = np.argsort(names, kind="stable")
    _, starts, uses = np.unique(names[order], return_index=True, return_counts=True)
    return proper[order[starts[uses == 2] + [[0], [1]]]]


def border_sides(triangles: Ints) -> Ints:
    """The edges that do not lie between exactly two triangles, (E, 2)."""
    is_inner = np.zeros(triangles.size, bool)
    is_inner[opposite_sides(triangles)] = True
    return sides(triangles)[~is_inner]


def edge_lengths(surface: Surface) -> Sparse:
    """The symmetric graph of the edges, (V, V)."""
    count = len(surface.vertices)
    ends = sides(surface.triangles)
    links = csr_array((np.ones(2 * len(ends)), np.r_[ends, ends[:, ::-1]].T.astype(np.int32)), shape=(count, count))
    first = np.repeat(np.arange(count), np.diff(links.indptr))
    links.data = np.linalg.norm(surface.vertices[first] - surface.vertices[links.indices], axis=1) + 1e-9
    return links


def inward_triangles(surface: Surface) -> Bools:
    """The triangles to reverse so that one connected surface faces outward, (T,)."""
    count = len(surface.triangles)
    ends = sides(surface.triangles)
    one, other = opposite_sides(surface.triangles)

    # Every triangle has a front and a back; join those that continue each other across an edge.
    clash = ends[one, 0] == ends[other, 0]
    fronts = np.c_[one // 3, other // 3 + count * clash]
    front, back = pieces(np.r_[fronts, (fronts + count) % (2 * count)], 2 * count).reshape(2, count)
    patch, reverse = np.minimum(front, back), front > back

    vectors = surface.area_vectors()
    areas = np.linalg.norm(vectors, axis=1)
    reverse ^= (np.bincount(patch, areas * (2 * reverse - 1)) > 0)[patch]  # each patch follows its majority
    centres = surface.vertices[surface.triangles].mean(1)
    volumes = np.einsum("ti,ti->t", centres - np.average(centres, 0, areas), vectors)
    return reverse ^ (volumes @ (1 - 2 * reverse) < 0)
