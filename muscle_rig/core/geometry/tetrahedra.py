"""Linear tetrahedra. nodes: (N, 3). tets: (T, 4)."""

import numpy as np
from scipy.sparse import coo_array

from ..arrays import Floats, Ints, Sparse


def edge_matrices(nodes: Floats, tets: Ints) -> Floats:
    """The three edges from each first corner, as columns, (T, 3, 3)."""
    return (nodes[tets[:, 1:]] - nodes[tets[:, :1]]).transpose(0, 2, 1)


def volumes(nodes: Floats, tets: Ints) -> Floats:
    a, b, c = (nodes[tets[:, corner]] - nodes[tets[:, 0]] for corner in (1, 2, 3))
    return np.einsum("ti,ti->t", a, np.cross(b, c)) / 6


def shape_gradients(nodes: Floats, tets: Ints) -> Floats:
    """The gradient of each corner's barycentric coordinate, (T, 4, 3)."""
    inverse = np.linalg.inv(edge_matrices(nodes, tets))
    return np.concatenate([-inverse.sum(axis=1, keepdims=True), inverse], axis=1)


def laplacian(nodes: Floats, tets: Ints, weights: Floats, normals: Floats | None = None) -> Sparse:
    """The matrix of the sum of weight * |grad u|^2 over the tetrahedra, (N, N). weights: (T,), volume included.

    normals: (T, 3), if only the gradient across them is to count.
    """
    gradients = shape_gradients(nodes, tets)
    if normals is not None:
        gradients = gradients - (gradients @ normals[..., None]) * normals[:, None]
    blocks = weights[:, None, None] * (gradients @ gradients.transpose(0, 2, 1))
    rows, columns = np.repeat(tets, 4, axis=1).ravel(), np.tile(tets, 4).ravel()
    return coo_array((blocks.ravel(), (rows, columns)), shape=(len(nodes),) * 2).tocsr()


def to_nodes(tets: Ints, amounts: Floats, node_count: int) -> Floats:
    """Share each tetrahedron's amount equally among its corners, (N,)."""
    return np.bincount(tets.ravel(), np.repeat(amounts / 4, 4), node_count)


def boundary(tets: Ints) -> Ints:
    """The outward triangles that belong to one tetrahedron only."""
    faces = tets[:, [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]]].reshape(-1, 3)
    corners = np.sort(faces, axis=1)
    order = np.lexsort(corners.T)
    repeats = (corners[order[1:]] == corners[order[:-1]]).all(axis=1)
    return faces[order[~(np.r_[repeats, False] | np.r_[False, repeats])]]
