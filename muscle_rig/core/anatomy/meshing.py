"""A lattice of tetrahedra over the opened tissue, and where points lie in it."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints, Sparse
from ..geometry import lattice
from ..geometry.samples import blend_matrix
from .tissue import Tissue

_LIP_REFINEMENT = 0.45  # cells are this much denser at the lips, along each axis
_LIP_REACH = (32.0, 22.0, 20.0)
_VOXEL = 1.5  # mm: lids are about this thin
_SURVEY_SPACING = 4.0


class Mesh:
    def __init__(self, tissue: Tissue, lips: Floats, tet_count: int) -> None:
        """lips: (3,), where the lattice is finest. tet_count: about how many tetrahedra there are to be."""
        self._tissue = tissue
        size = _cell_size(tissue, lips, tet_count)
        self._grid = _graded_grid(tissue, lips, size)
        per_side = max(2, round(size / _VOXEL))
        self.voxel_size = size / per_side

        voxels = _voxels_near_tissue(tissue, self._grid, size, per_side)
        points = self._grid.to_space((voxels + 0.5) / per_side)
        distances, anchors = tissue.signed_distances(points)
        # Any voxel that the skin passes through is kept, however thin the tissue is there.
        at_skin = np.linalg.norm(points - tissue.samples.points[anchors], axis=1) < 1.5 * self.voxel_size
        kept = distances < np.where(at_skin, 0.5 * self.voxel_size, 0)
        body = lattice.components(self._links(voxels[kept], anchors[kept], at_skin[kept]), kept.sum())
        kept[kept] = body == np.bincount(body).argmax()

        self.voxel_points, self._anchors = points[kept], anchors[kept]
        self._lattice = lattice.cover(voxels[kept], self._links(voxels[kept], anchors[kept], at_skin[kept]), per_side)
        self._voxel_tree = KDTree(self.voxel_points, balanced_tree=False)
        self.nodes, self.tets = self._grid.to_space(self._lattice.nodes), self._lattice.tets()
        self.voxel_tets = self._lattice.locate((voxels[kept] + 0.5) / per_side, self._lattice.cell_of_voxel)[0]
        # What share of its tetrahedron each voxel fills with flesh.
        coverage = np.clip(0.5 - distances[kept] / self.voxel_size, 0, 1)
        self.voxel_shares = coverage / _voxels_per_tet(per_side)[self.voxel_tets % lattice.TETS_PER_CELL]
        self.is_border = self._on_box(self._lattice.nodes)

    def embed(self, points: Floats) -> Sparse:
        """Points in the tissue as blends of nodes, (P, N). One outside it moves to the nearest voxel."""
        distances, voxels = self._voxel_tree.query(points)
        outside = distances > self.voxel_size
        return self._blend(np.where(outside[:, None], self.voxel_points[voxels], points), voxels)

    def embed_skin(self, points: Floats, normals: Floats) -> tuple[Sparse, Bools]:
        """The points of skin that lie on the tissue as blends of nodes, each of its own lip or lid; and which do."""
        distances, voxels = self._voxel_tree.query(points, 6, distance_upper_bound=2 * self.voxel_size, workers=-1)
        voxels = voxels.clip(max=len(self.voxel_points) - 1)
        distances[self._tissue.face_each_other(self._anchors[voxels], points[:, None], normals[:, None])] = np.inf
        on_tissue = distances.min(axis=1) < 1.2 * self.voxel_size
        # A cell that holds the point needs no extrapolation.
        cubes = self._lattice.cubes[self._lattice.cell_of_voxel[voxels]]
        distances += self.voxel_size * (cubes != np.floor(self._grid.to_grid(points))[:, None]).any(axis=2)
        chosen = voxels[np.arange(len(points)), distances.argmin(axis=1)]
        return self._blend(points[on_tissue], chosen[on_tissue]), on_tissue

    def voxels_near(self, points: Floats, radius: float) -> Ints:
        return np.unique(np.concatenate(self._voxel_tree.query_ball_point(points, radius))).astype(int)

    def _blend(self, points: Floats, voxels: Ints) -> Sparse:
        tets, weights = self._lattice.locate(self._grid.to_grid(points), self._lattice.cell_of_voxel[voxels])
        return blend_matrix(self.tets[tets], weights, len(self.nodes))

    def _links(self, voxels: Ints, anchors: Ints, at_skin: Bools) -> Ints:
        links = lattice.neighbouring_voxels(voxels)
        cut = at_skin[links].all(axis=1)
        first, second = anchors[links[cut]].T
        samples = self._tissue.samples
        cut[cut] = self._tissue.face_each_other(first, samples.points[second], samples.normals[second])
        return links[~cut]

    def _on_box(self, nodes: Ints) -> Bools:
        return ((nodes == 0) | (nodes == [len(planes) - 1 for planes in self._grid.planes])).any(axis=1)


def _density(offsets: Floats, reach: Floats | float) -> Floats:
    return 1 + _LIP_REFINEMENT * np.exp(-((offsets / reach) ** 4))


def _graded_grid(tissue: Tissue, lips: Floats, size: float) -> lattice.Grid:
    """One plane is the midline, so that the lattice is its own mirror image."""
    planes = []
    for low, high, centre, reach in zip(tissue.low, tissue.high, (0, *lips[1:]), _LIP_REACH, strict=True):
        offsets = np.arange(-1600, 1601) / 4
        counts = np.cumsum(_density(offsets, reach)) / (4 * size)
        counts = (counts - counts[::-1]) / 2
        first, last = np.rint(np.interp([low - centre, high - centre], offsets, counts))
        planes.append(centre + np.interp(np.arange(first, last + 1), counts, offsets))
    return lattice.Grid(tuple(planes))


def _cell_size(tissue: Tissue, lips: Floats, tet_count: int) -> float:
    """A cell is used if its centre is within about half its size of the tissue."""
    axes = (np.arange(low, high, _SURVEY_SPACING) for low, high in zip(tissue.low, tissue.high, strict=True))
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
    distances = tissue.signed_distances(points)[0]
    densities = _density(points - lips, np.array(_LIP_REACH)).prod(axis=1)
    sizes = np.geomspace(20, 0.5, 60)
    counts = [densities @ (distances < 0.55 * size) * (_SURVEY_SPACING / size) ** 3 for size in sizes]
    return float(np.interp(tet_count / lattice.TETS_PER_CELL, counts, sizes))


def _voxels_near_tissue(tissue: Tissue, grid: lattice.Grid, size: float, per_side: int) -> Ints:
    cubes = grid.cubes()
    for step in (4, 1):  # blocks of cubes first, since most of the box is air or bone
        blocks, block_of_cube = np.unique(np.ravel_multi_index([*cubes.T // step], (1024,) * 3), return_inverse=True)
        centres = grid.to_space((np.stack(np.unravel_index(blocks, (1024,) * 3), axis=1) + 0.5) * step)
        cubes = cubes[(tissue.signed_distances(centres)[0] < step * size + 1)[block_of_cube]]
    return (cubes[:, None] * per_side + np.indices((per_side,) * 3).reshape(3, -1).T).reshape(-1, 3)


def _voxels_per_tet(per_side: int) -> Floats:
    at_tip = np.sum(np.indices((per_side,) * 3).sum(axis=0) + 1.5 < per_side)
    return np.array([at_tip] * 4 + [per_side**3 - 4 * at_tip])
