"""Cutting a mesh open at its lips and lids, and lining the openings. UVs, weights and materials are kept."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import bmesh
import numpy as np
from bpy.types import Mesh
from mathutils import Matrix
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ...core.arrays import Floats, Sparse
from ...core.errors import RigError
from ...core.transfer import insides
from ...core.transfer.rims import MOUTH
from ...core.transfer.surgery import Cut, Surgery

_SEAM = 1e-3  # mm
_SNAP = 0.3  # mm: a vertex as near as this to a cut is used as it is
_MARGIN = 2  # rings of a lining that have the look of the lip or lid
_AJAR = 0.2  # mm that each lip is drawn back from a new slit
_LONGEST, _AROUND = 3.5, 9.0  # mm: edges so near a cut are halved down to that, for a lid must bend round its eye
_NEAR, _DEEP = 6.0, 9.0  # mm beside a line, and before or behind it, within which the skin is cut


def cut_open(mesh: Mesh, to_frame: Floats, surgery: Surgery, lining: int) -> dict[str, Floats]:
    """to_frame: from the mesh to the surgery's. lining: a material's number. Returns the eyeballs' centres by side."""
    patient, centres = _Patient(mesh, to_frame), {}
    try:
        if any(cut.is_sealed or cut.is_shut for cut in surgery.cuts.values()):
            patient.close_seams()
        for name, cut in surgery.cuts.items():
            rim = patient.slit(cut, name) if cut.is_sealed else patient.open_border(cut)
            if name != MOUTH:
                centres[name] = insides.eyeball_centre(np.r_[cut.upper, cut.lower], patient.points(), cut.is_shut)
            if cut.is_shut:
                patient.raise_lid(cut, centres[name])
            if rim and (name == MOUTH or name in surgery.lacks_eyes):
                points = np.array([vertex.co for vertex in rim])
                rings = (
                    insides.bag_rings(points, _sides(rim), surgery.room)
                    if name == MOUTH
                    else insides.lid_rings(points, centres[name])
                )
                patient.line(rim, rings, lining)
        patient.write(mesh)
    finally:
        patient.mesh.free()
    return centres


class _Patient:
    def __init__(self, mesh: Mesh, to_frame: Floats) -> None:
        self.mesh: Any = bmesh.new()
        self.mesh.from_mesh(mesh)
        self.mesh.transform(Matrix(to_frame.tolist()))
        self._back = np.linalg.inv(to_frame)

    def write(self, mesh: Mesh) -> None:
        self.mesh.transform(Matrix(self._back.tolist()))
        self.mesh.to_mesh(mesh)

    def points(self) -> Floats:
        self.mesh.verts.index_update()
        self.mesh.edges.index_update()
        self.mesh.verts.ensure_lookup_table()
        return np.array([vertex.co for vertex in self.mesh.verts])

    def close_seams(self) -> None:
        bmesh.ops.remove_doubles(self.mesh, verts=[v for v in self.mesh.verts if v.is_boundary], dist=_SEAM)

    def slit(self, cut: Cut, name: str) -> list[Any]:
        """Returns the new border, as a loop. What lies between two edges that differ is taken out."""
        lines = [cut.upper] if np.array_equal(cut.upper, cut.lower) else [cut.upper, cut.lower]
        self._refine(np.r_[cut.upper, cut.lower])
        for line in lines:
            self._score(line)
        points = self.points()
        ends = [int(np.linalg.norm((points - end) * (1, 0.3, 1), axis=1).argmin()) for end in cut.upper[[0, -1]]]
        paths = [self._path(points, line, *ends) for line in lines]
        if min(map(len, paths)) < 3:
            what = "lips" if name == MOUTH else "lids"
            raise RigError(
                f"The {what} could not be cut open: the mesh is too coarse or torn there. Subdivide or mend it."
            )
        edges = dict.fromkeys(self.mesh.edges.get(pair) for path in paths for pair in pairwise(path))
        if len(paths) == 1:
            rim = _loop(bmesh.ops.split_edges(self.mesh, edges=list(edges))["edges"])
            for vertex, side in zip(rim, _sides(rim)):
                vertex.co.z += _AJAR * side
            return rim
        bmesh.ops.delete(self.mesh, geom=self._enclosed(edges, cut), context="FACES")
        return _loop([edge for edge in edges if edge.is_valid])

    def open_border(self, cut: Cut) -> list[Any]:
        """The loop on which the skin ends at an opening; none if it goes on into a lining."""
        outline = np.r_[cut.upper, cut.lower]
        low, high = outline.min(0) - _NEAR, np.add(outline.max(0), (_NEAR, _DEEP, _NEAR))
        points = self.points()
        is_near = ((points > low) & (points < high)).all(1)
        loop = _loop([edge for number in np.flatnonzero(is_near) for edge in self.mesh.verts[number].link_edges])
        return loop if len(loop) > 5 and np.ptp([v.co.x for v in loop]) > 0.7 * np.ptp(outline[:, 0]) else []

    def raise_lid(self, cut: Cut, centre: Floats) -> None:
        points = self.points()
        graph, tree = self._graph(points, np.ones(len(points))), KDTree(points)
        edges = (tree.query(edge[1:-1])[1] for edge in (cut.upper, cut.lower))
        from_edges = np.array([dijkstra(graph, False, own, min_only=True) for own in edges])
        raised = insides.raised_lid(points, from_edges, cut.upper, centre)
        for number in np.flatnonzero((raised != points).any(1)):
            self.mesh.verts[number].co = raised[number]

    def line(self, rim: list[Any], rings: Floats, material: int) -> None:
        """Each new corner takes the UVs and the weights of the one on the rim."""
        border = self.mesh.edges.get(rim[:2]).link_loops[0]
        if border.vert == rim[0]:  # the lining must run against the skin along their common edges
            rim, rings = rim[::-1], rings[:, ::-1]
        loops = [rim, *([self.mesh.verts.new(point, model) for point, model in zip(ring, rim)] for ring in rings)]
        models = {new: model.link_loops[0] for loop in loops for new, model in zip(loop, rim)}
        quads = [(a[i - 1], a[i], b[i], b[i - 1]) for a, b in pairwise(loops) for i in range(len(rim))]
        for number, corners in enumerate([*quads, loops[-1]]):
            face = self.mesh.faces.new(corners)
            is_margin = number < _MARGIN * len(rim)
            face.smooth, face.material_index = True, models[corners[0]].face.material_index if is_margin else material
            for corner in face.loops:
                corner.copy_from(models[corner.vert])

    def _refine(self, outline: Floats) -> None:
        for _ in range(2):
            is_near = KDTree(outline).query(self.points())[0] < _AROUND
            edges = {edge for number in np.flatnonzero(is_near) for edge in self.mesh.verts[number].link_edges}
            long = sorted((edge for edge in edges if edge.calc_length() > _LONGEST), key=lambda edge: edge.index)
            bmesh.ops.subdivide_edges(self.mesh, edges=long, cuts=1, use_grid_fill=True, use_single_edge=True)

    def _score(self, line: Floats) -> None:
        """Give the skin edges along a line, by straightening that for a moment and cutting with a plane."""
        points = self.points()
        depths, heights = (np.interp(points[:, 0], line[:, 0], line[:, axis]) for axis in (1, 2))
        is_near = (np.abs(points[:, 1] - depths) < _DEEP) & (np.abs(points[:, 2] - heights) < _NEAR)
        is_near &= (points[:, 0] > line[0, 0]) & (points[:, 0] < line[-1, 0])
        layer = self.mesh.verts.layers.float.new("muscle_rig_height")
        self.mesh.verts.ensure_lookup_table()
        faces = [
            *dict.fromkeys(face for number in np.flatnonzero(is_near) for face in self.mesh.verts[number].link_faces)
        ]
        for vertex in {vertex for face in faces for vertex in face.verts}:
            vertex[layer] = heights[vertex.index]
            vertex.co.z -= vertex[layer]
        geometry = [*dict.fromkeys(item for face in faces for item in (face, *face.edges, *face.verts))]
        scored = bmesh.ops.bisect_plane(self.mesh, geom=geometry, dist=_SNAP, plane_no=(0, 0, 1))["geom"]
        for vertex in (item for item in scored if isinstance(item, bmesh.types.BMVert)):
            vertex.co.z += vertex[layer]
        self.mesh.verts.layers.float.remove(layer)

    def _path(self, points: Floats, line: Floats, start: int, end: int) -> list[Any]:
        depths, heights = (np.interp(points[:, 0], line[:, 0], line[:, axis]) for axis in (1, 2))
        strays = np.hypot(points[:, 2] - heights, (points[:, 1] - depths) / 5)
        before = dijkstra(self._graph(points, 1 + np.square(strays / _SNAP / 2)), False, start, True)[1]
        path = [end]
        while path[-1] != start and path[-1] >= 0:
            path.append(before[path[-1]])
        return [self.mesh.verts[number] for number in path] if path[-1] == start else []

    def _graph(self, points: Floats, costs: Floats) -> Sparse:
        a, b = np.array([[vertex.index for vertex in edge.verts] for edge in self.mesh.edges], np.int32).T
        lengths = np.linalg.norm(points[a] - points[b], axis=1) * (costs[a] + costs[b]) / 2 + 1e-9
        return csr_array((lengths, (a, b)), (len(points),) * 2)

    @staticmethod
    def _enclosed(edges: Collection[Any], cut: Cut) -> list[Any]:
        """The faces within a loop of edges."""
        outline = np.r_[cut.upper, cut.lower]
        middle, reach = outline.mean(0), np.ptp(outline[:, 0])

        def distance(face: Any) -> float:
            return float(np.linalg.norm(np.subtract(face.calc_center_median(), middle)))

        for first in sorted({face for edge in edges for face in edge.link_faces}, key=distance):
            found = {first}
            pending = [first]
            while pending and distance(pending[-1]) < reach:
                new = {face for edge in pending.pop().edges if edge not in edges for face in edge.link_faces} - found
                found |= new
                pending += new
            if not pending:
                return list(found)
        raise RigError("The lids could not be cut open: the mesh is torn there. Mend it, or cut the eyes out.")


def _loop(edges: Sequence[Any]) -> list[Any]:
    """The longest closed run of those that are on a border."""
    following = {loop.vert: loop.link_loop_next.vert for edge in edges if edge.is_boundary for loop in edge.link_loops}
    loops: list[list[Any]] = [[]]
    while following:
        run = [next(iter(following))]
        while run[-1] in following:
            run.append(following.pop(run[-1]))
        if run[-1] in run[:-1]:
            loops.append(run[run.index(run[-1]) : -1])
    return max(loops, key=len)


def _sides(rim: list[Any]) -> Floats:
    """1 on the upper edge, -1 on the lower, and 0 at the corners."""
    first, last = sorted(int(end([vertex.co.x for vertex in rim])) for end in (np.argmin, np.argmax))
    sides = np.sign((np.arange(len(rim)) - first) * (last - np.arange(len(rim))))
    rises = [np.mean([face.calc_center_median().z for face in v.link_faces]) - v.co.z for v in rim]
    return sides * np.sign(sides @ np.array(rises))
