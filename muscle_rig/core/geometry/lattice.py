"""Tetrahedra that cover a solid given as voxels, without joining what the solid keeps apart.

Each cube of the grid gets one cell of five tetrahedra for each connected piece of the solid within it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import Floats, Ints

TETS_PER_CELL = 5
CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])
# Four corners are cut off a central tetrahedron. Odd cubes are the mirror image, so that neighbours' diagonals meet.
_EVEN = np.array([(0, 4, 2, 1), (3, 7, 1, 2), (5, 1, 7, 4), (6, 2, 4, 7), (1, 2, 7, 4)])
_CUTS = np.array([_EVEN, (_EVEN ^ 4)[:, [0, 1, 3, 2]]])
_TO_BARYCENTRIC = np.linalg.inv(np.concatenate([CORNERS[_CUTS], np.ones((2, TETS_PER_CELL, 4, 1))], axis=-1))


@dataclass(frozen=True)
class Grid:
    """Boxes between planes that need not be evenly spaced. In grid coordinates they are unit cubes."""

    planes: tuple[Floats, ...]  # for each axis, ascending

    def to_space(self, coordinates: Floats) -> Floats:
        return np.stack(
            [np.interp(c, np.arange(len(p)), p) for c, p in zip(coordinates.T, self.planes, strict=True)], 1
        )

    def to_grid(self, points: Floats) -> Floats:
        return np.stack([np.interp(x, p, np.arange(len(p))) for x, p in zip(points.T, self.planes, strict=True)], 1)

    def cubes(self) -> Ints:
        return np.indices([len(p) - 1 for p in self.planes]).reshape(3, -1).T


@dataclass(frozen=True)
class Lattice:
    nodes: Ints  # (N, 3), in grid coordinates
    cubes: Ints  # (C, 3): each cell's cube
    cells: Ints  # (C, 8): its nodes, in the order of CORNERS
    cell_of_voxel: Ints  # (X,)

    def tets(self) -> Ints:
        """(5 C, 4), cell by cell."""
        cuts = _CUTS[self.cubes.sum(axis=1) % 2].reshape(len(self.cells), -1)
        return np.take_along_axis(self.cells, cuts, axis=1).reshape(-1, 4)

    def locate(self, coordinates: Floats, cells: Ints) -> tuple[Ints, Floats]:
        """The given cell's tetrahedron that holds each point, or comes nearest; and barycentric weights, (P, 4)."""
        local = coordinates - self.cubes[cells]
        parity = self.cubes[cells].sum(axis=1) % 2
        tips = CORNERS[_CUTS[:, :4, 0]]
        to_tip = np.stack([np.abs(local.clip(0, 1) - tips[parity, tip]).sum(axis=1) for tip in range(4)], axis=1)
        tet = np.c_[to_tip, np.ones(len(local))].argmin(axis=1)
        weights = np.einsum("pi,pij->pj", np.c_[local, np.ones(len(local))], _TO_BARYCENTRIC[parity, tet])
        return TETS_PER_CELL * cells + tet, weights


def neighbouring_voxels(voxels: Ints) -> Ints:
    """The pairs that share a side, the lesser along that axis first, (L, 2). voxels: (X, 3), not negative."""
    numbers = np.full(voxels.max(axis=0) + 2, -1, np.int32)
    numbers[tuple(voxels.T)] = np.arange(len(voxels))
    pairs = np.vstack(
        [np.c_[np.arange(len(voxels)), numbers[tuple((voxels + step).T)]] for step in np.eye(3, dtype=int)]
    )
    return pairs[pairs[:, 1] >= 0]


def components(links: Ints, count: int) -> Ints:
    """A label for each of `count` items, shared by those that the links, (L, 2), connect."""
    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def cover(voxels: Ints, links: Ints, voxels_per_side: int) -> Lattice:
    """links: those of `neighbouring_voxels` along which the solid is connected."""
    cubes = voxels // voxels_per_side
    steps = cubes[links[:, 1]] - cubes[links[:, 0]]
    crossing = steps.any(axis=1)
    piece = components(links[~crossing], len(voxels)).astype(np.int64)
    piece_cubes = cubes[np.unique(piece, return_index=True)[1]]

    shared = []
    for axis in range(3):
        before, after = piece[links[steps[:, axis] == 1]].T
        pairs = np.stack(np.divmod(np.unique(before * len(piece_cubes) + after), len(piece_cubes)), axis=1)
        sides = np.stack([np.flatnonzero(CORNERS[:, axis] == side) for side in (1, 0)], axis=1)
        shared.append((8 * pairs[:, None] + sides).reshape(-1, 2))
    corners = components(np.vstack(shared), 8 * len(piece_cubes)).reshape(-1, 8)

    nodes = np.empty((corners.max() + 1, 3), int)
    nodes[corners] = piece_cubes[:, None] + CORNERS
    cells, first, cell_of_piece = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    return Lattice(nodes, piece_cubes[first], cells, cell_of_piece.ravel()[piece])
