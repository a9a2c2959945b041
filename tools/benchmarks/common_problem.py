"""A problem that every peer can express: the rig's flesh as one plain material, pinned and driven across its back.

The material is the stable neo-Hookean of Smith, de Goes and Kim. Lengths are in mm and stresses in kPa.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from muscle_rig.core.arrays import Bools, Floats, Ints
from muscle_rig.core.compiled.elements import Elements
from muscle_rig.core.geometry import tetrahedra
from muscle_rig.core.physics.energies import cell_shapes
from muscle_rig.core.physics.energies.elastic import Elastic
from muscle_rig.core.physics.energies.material import cofactors
from muscle_rig.core.physics.energies.springs import Springs
from muscle_rig.core.physics.solvers import lbfgs
from muscle_rig.core.physics.solvers.newton import Newton
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged

SHEAR, BULK = 160.0, 4_000.0
FRAMES = range(120, 126)  # of the speech take; the first is only where the second starts from
_DEEP = 4.0  # mm under the skin
_PIN = 1e7

# From a frame's start, (N, 3), with the pinned nodes in their places, and a number of iterations, to the result.
Solve = Callable[[Floats, int], Floats]


@dataclass(frozen=True)
class Problem:
    nodes: Floats
    tets: Ints
    is_pinned: Bools
    morphs: Floats  # (F, N, 3): displacements, which the pinned nodes follow


def common_problem() -> Problem:
    rig, morphs = rigged(shared_data.ict())
    survey, flesh = rig.survey, rig.flesh
    is_pinned, outside = flesh.is_border.copy(), np.unique(tetrahedra.boundary(flesh.tets))
    outer_skin = survey.face.neutral[rig.moved][~survey.lining[rig.moved]]
    is_pinned[outside] |= KDTree(outer_skin).query(flesh.nodes[outside])[0] > _DEEP
    weights = shared_data.take("speech", survey.face.key_names)[FRAMES]
    posed = np.array([morphs.positions(survey, flesh, keyed_pose(rig, own)) for own in weights])
    return Problem(flesh.nodes, flesh.tets, is_pinned, posed - flesh.nodes)


def ours(problem: Problem, kind: type[lbfgs.Lbfgs | Newton]) -> Solve:
    nodes, tets, dtype = problem.nodes, problem.tets, kind.dtype
    volumes, pins = tetrahedra.volumes(nodes, tets), _PIN * problem.is_pinned
    stiffness = tetrahedra.laplacian(nodes, tets, 2 * SHEAR * volumes)
    stiffness.setdiag(stiffness.diagonal() + pins)
    corners, order = cell_shapes.cell_corners(tets)
    gradients = tetrahedra.shape_gradients(nodes, corners[:, cell_shapes.TETS].reshape(-1, 4))[:, 1:]
    solver, elements = kind(stiffness), Elements(corners, (gradients.reshape(*order.shape, 3, 3),), dtype)
    inputs, zeros = elements.pack(volumes[order]), np.zeros(nodes.shape, dtype)
    springs = Springs(np.outer(pins, np.ones(3)).astype(dtype), 0.0)

    def solve(start: Floats, iterations: int) -> Floats:
        terms, u = (Elastic(elements, _energy, inputs, (start - nodes).astype(dtype), None, inputs), springs), zeros
        solver.restart()
        if isinstance(solver, lbfgs.Lbfgs):
            return start + solver.advance(terms, u, iterations)[0]
        for _ in range(iterations):
            u = solver.advance(terms, u)[0]
        return start + u

    return solve


def _energy(corners: Floats, gradients: Floats, volumes: Floats) -> tuple[Any, ...]:
    """Of a cell's five tetrahedra, each with its own volume term, as in the peers."""
    stresses, energy = [], 0
    for deformation, volume in zip(cell_shapes.cell_deformations(corners, gradients), volumes):
        excess = deformation[0] @ cofactors(deformation)[0] - 1 - SHEAR / BULK
        stresses.append((deformation * SHEAR + cofactors(deformation) * (BULK * excess)) * volume)
        energy += volume * (SHEAR * np.sum(deformation**2) + BULK * excess**2) / 2
    return cell_shapes.to_corners(stresses, gradients), energy
