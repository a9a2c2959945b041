"""The rig's check of its own work: each key is simulated alone, and compared with its sculpt."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack
from scipy.spatial import KDTree

from ..anatomy.morphs import Morphs, Trial
from ..anatomy.rig import Rig
from ..arrays import Bools, Floats, Ints
from ..face.pose import Pose
from ..geometry import tetrahedra
from ..geometry.crossings import Crossings
from ..geometry.lattice import TETS_PER_CELL
from ..geometry.ramps import smoothstep
from ..geometry.smoothing import limit_surface
from ..geometry.surface import Surface
from ..progress import Progress, Steps
from .sculpted import lone_key
from .settings import PRESETS
from .simulation import Simulation, Solution

_TOLERANCE, _MOST_ADVANCES = 0.2, 20  # enough to see harm by
_POSSIBLE_VOLUMES = 0.05, 4.0  # times a cell's own
_MOST_IMPOSSIBLE = 0.03  # of the flesh's volume, crushed or added beyond those; a rough jawOpen comes to half of that
_UNSEEN, _SLIGHT = 0.1, 2.5  # mm
_THROWN = 6.0  # mm: so far, and unsettled, a lip is caught on something, however large the key
_ROOMY = 10  # edges that may be added
_MOST_CHANGE = 0.11  # of a key's own size: with more it is no longer the sculptor's
_MOST_CROSSINGS, _MOST_MORE_CROSSINGS = 1, 0.015  # edges that may be added, or a share of those that cross at rest
_SLIVER = 0.4  # mm^2: nobody sees which way such a triangle faces
_ON_EDGE = 0.2  # the cosine of a turn that an exact solve may make a flip
_REACHES = 4.0, 9.0, 20.0  # mm about the harm, which are tried in turn
_MARGIN = 15.0  # mm about the flesh


def try_keys(rig: Rig, morphs: Morphs, keys: Sequence[int], subdivided: bool) -> Steps[Trial]:
    """A row for each of these keys. subdivided: the face is shown so."""
    face, unfleshly, rows = rig.survey.face, _unfleshly(rig, morphs, keys), []
    if any(face.keys[[key]].nnz for key in keys):
        yield Progress(0.0, "Trying the keys")
        simulation = Simulation(
            rig, morphs, replace(PRESETS["LIVING"], tolerance=_TOLERANCE, back_off=False, subdivided=subdivided)
        )
        judge, start = _Judge(rig, subdivided), np.zeros_like(rig.flesh.nodes)
    for done, key in enumerate(keys):
        yield Progress(done / len(keys), f"Trying {face.key_names[key]}")
        moves, shares = face.key(key), np.zeros(len(face.neutral))
        if unfleshly[done]:
            shares = _about(face.neutral, np.linalg.norm(moves, axis=1) > 1, _REACHES[1])
        elif moves.any():
            solution = _roughly(simulation, lone_key(rig, key), start, judge, moves)
            correction = np.zeros_like(moves)
            correction[rig.moved] = solution.correction
            shares = judge.shares(moves, correction, solution.converged and solution.contact_resolved)
        rows.append(csr_array((shares * (shares > 0.01))[None].astype(np.float32)))
    return Trial(csr_array(vstack([csr_array((0, len(face.neutral)), dtype=np.float32), *rows])), unfleshly)


def _roughly(simulation: Simulation, pose: Pose, start: Floats, judge: "_Judge", moves: Floats) -> Solution:
    """Most keys touch little or nothing, which soon shows."""
    for advances, solution in enumerate(simulation.attempts(pose, start), 1):
        if advances == _MOST_ADVANCES or (
            advances > 1 and judge.is_slight(moves, solution.correction * _growth(advances))
        ):
            break
    return solution


def _growth(advances: int) -> float:
    """How many times its size a correction may yet reach."""
    return 1 + 4 / advances


def _unfleshly(rig: Rig, morphs: Morphs, keys: Sequence[int]) -> Bools:
    flesh = rig.flesh

    def of_cells(values: Floats) -> Floats:
        return values.reshape(-1, TETS_PER_CELL).sum(axis=1)

    rest = of_cells(tetrahedra.volumes(flesh.nodes, flesh.tets))
    amounts = rest * of_cells(flesh.fractions) * (1 - flesh.is_lid)
    ratios = (of_cells(tetrahedra.volumes(flesh.nodes + morphs.displacements[key], flesh.tets)) / rest for key in keys)
    least, most = _POSSIBLE_VOLUMES
    impossible = [amounts @ ((own < least) + (own - most).clip(0)) for own in ratios]
    return np.array(impossible) > _MOST_IMPOSSIBLE * amounts.sum()


class _Judge:
    def __init__(self, rig: Rig, subdivided: bool) -> None:
        face, nodes = rig.survey.face, rig.flesh.nodes
        is_near = ((face.neutral > nodes.min(0) - _MARGIN) & (face.neutral < nodes.max(0) + _MARGIN)).all(1)
        self._shown = (
            limit_surface(Surface(face.neutral, face.triangles))
            if subdivided
            else eye_array(len(is_near), format="csr")
        )
        self._neutral, self._triangles = self._shown @ face.neutral, face.triangles[is_near[face.triangles].any(1)]
        self._crossings = Crossings(Surface(self._neutral, self._triangles))
        at_rest = self._crossings.crossed(self._neutral, self._crossings.edges)[0].sum()
        self._most_crossings = max(_MOST_CROSSINGS, _MOST_MORE_CROSSINGS * at_rest)

    def is_slight(self, moves: Floats, correction: Floats) -> bool:
        """On a mesh that crosses itself in hundreds of places, a small correction cannot add many."""
        largest = np.abs(correction).max(initial=0)
        is_small = largest < _SLIGHT and np.linalg.norm(correction) < _MOST_CHANGE * np.linalg.norm(moves)
        return bool(largest < 2 * _UNSEEN or (is_small and self._most_crossings > _ROOMY))

    def shares(self, moves: Floats, correction: Floats, is_settled: bool) -> Floats:
        """How much of a key's correction to take back, (V,). moves, correction: (V, 3)."""
        moves, correction = self._shown @ moves, self._shown @ correction
        lengths = np.linalg.norm(correction, axis=1)
        if not np.isfinite(lengths).all():
            return np.ones(len(lengths))
        is_corrected, shares = lengths > _UNSEEN, np.zeros(len(lengths))
        if not is_corrected.any() or self.is_slight(moves, 2 * correction):
            return shares
        whole, sculpt = _about(self._neutral, is_corrected, _REACHES[0]), self._neutral + moves
        change = np.linalg.norm(lengths) / np.linalg.norm(moves)
        if not is_settled and (change > 2 * _MOST_CHANGE or lengths.max() > _THROWN):
            return _about(self._neutral, is_corrected, _REACHES[-1])
        if change > _MOST_CHANGE:
            shares = whole * (1 - _MOST_CHANGE / change)

        edges = self._edges_near(sculpt, is_corrected)
        before = self._crossings.crossed(sculpt, edges)[0]
        triangles = self._triangles[is_corrected[self._triangles].any(1)]
        for reach in _REACHES:
            result = sculpt + (1 - shares)[:, None] * correction
            harmed = np.r_[self._newly_crossed(result, edges, before), _flipped(sculpt, result, triangles)]
            if not len(harmed):
                return shares
            shares = np.maximum(shares, _about(self._neutral, harmed, reach))
        return np.maximum(shares, whole)

    def _edges_near(self, points: Floats, is_corrected: Bools) -> Ints:
        """Those that a corrected triangle can reach."""
        edges = self._crossings.edges
        lengths = np.linalg.norm(np.diff(points[edges], axis=1)[:, 0], axis=1)
        reach = _REACHES[0] + np.quantile(np.r_[0, lengths[is_corrected[edges].any(1)]], 0.9)
        apart = KDTree(points[is_corrected]).query(points, distance_upper_bound=4 * reach)[0]
        return edges[apart[edges].min(1) < reach + lengths / 2]

    def _newly_crossed(self, result: Floats, edges: Ints, before: Ints) -> Ints:
        """Crossings that were there shift a little with any correction, so only a rise in their number is harm."""
        after, corners = self._crossings.crossed(result, edges)
        is_new = (after > before) & (after.sum() - before.sum() > self._most_crossings)
        return np.r_[edges[is_new].ravel(), corners[is_new].ravel()]


def _flipped(sculpt: Floats, result: Floats, triangles: Ints) -> Ints:
    before, after = (Surface(points, triangles).area_vectors() for points in (sculpt, result))
    areas = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return triangles[(np.einsum("ti,ti->t", before, after) < _ON_EDGE * areas) & (areas > _SLIVER**2)].ravel()


def _about(points: Floats, chosen: Ints | Bools, reach: float) -> Floats:
    """1 within reach of the chosen points, and 0 from twice as far."""
    return smoothstep(
        KDTree(points[chosen]).query(points, distance_upper_bound=2 * reach)[0].clip(max=1e6), 2 * reach, reach
    )
