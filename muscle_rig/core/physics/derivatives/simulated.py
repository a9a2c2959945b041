"""The simulated face and its derivatives, by differentiating the equilibrium g(u, w) = 0: du/dw = -(dg/du)^-1 dg/dw."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...anatomy.morphs import Morphs
from ...anatomy.rig import Rig
from ...arrays import Floats, Sparse
from ...face.pose import Pose
from ...geometry.cholesky import Cholesky
from ..hessian import Hessian
from ..model import Model
from ..settings import Settings
from ..simulation import Simulation, Solution
from ..solvers.lbfgs import Lbfgs
from ..solvers.newton import Newton
from .contact import ContactDerivatives
from .linear_system import solve_all
from .models import PoseDerivatives, PosedKeys

_SINGLE_PRECISION = 1e-3  # mm: the finest tolerance that the fast solver can meet


class SimulatedFace:
    """Equilibria are found to `settings.tolerance`, by Newton's method where single precision falls short."""

    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings) -> None:
        self.rig = rig
        coarse = replace(settings, tolerance=max(settings.tolerance, _SINGLE_PRECISION))
        self._fast = Simulation(rig, morphs, coarse, Lbfgs)
        self._fine = Simulation(rig, morphs, settings, Newton) if settings.tolerance < _SINGLE_PRECISION else None
        self.contact = (self._fine or self._fast).contact
        self.model = self._fine.model if self._fine else Model(rig, morphs, settings, np.float64)

    def at(self, pose: Pose) -> "PosedFlesh":
        solution = self._fast.solve(pose)
        return PosedFlesh(self, pose, self._fine.solve(pose, solution.u) if self._fine else solution)


class PosedFlesh:
    def __init__(self, face: SimulatedFace, pose: Pose, solution: Solution) -> None:
        self._face, self._pose, self.solution = face, pose, solution
        self._keys, self._u = PosedKeys(face.rig.survey.face, pose), solution.u.astype(float)
        self.positions = self._keys.positions.copy()
        self.positions[face.rig.moved] += solution.correction
        self.derivatives_converged = True

    def jacobian(self, derivatives: PoseDerivatives) -> Floats:
        flesh, jacobian = self._face.rig.flesh, self._keys.jacobian(derivatives)
        changes, self.derivatives_converged = solve_all(*self._system, -self._gradient_derivatives(derivatives))
        for own, change in zip(jacobian, changes):
            own[flesh.moved] += flesh.embedding @ change.reshape(-1, 3)
        return jacobian

    def gradient(self, by_positions: Floats, derivatives: PoseDerivatives) -> Floats:
        """One solve, of the adjoint system, however many parameters there are."""
        flesh, (matrix, cholesky) = self._face.rig.flesh, self._system
        by_nodes = flesh.embedding.T @ by_positions[flesh.moved]
        [adjoint], self.derivatives_converged = solve_all(matrix.T, cholesky, by_nodes.reshape(1, -1))
        return self._keys.gradient(by_positions, derivatives) - self._gradient_derivatives(derivatives) @ adjoint

    @cached_property
    def _system(self) -> tuple[Sparse, Cholesky]:
        """dg/du, and a factorisation of its symmetric part, made definite if it must be."""
        face, u = self._face, self._u
        problem, hessian = face.model.posed(self._pose), Hessian(len(u))
        for term in problem.terms:
            term.add_hessian(u, hessian)
        matrix = hessian.matrix()
        if face.contact:
            contact = face.contact.posed(self._pose, problem.drive.morph)
            contact.penalty(u).add_hessian(u, hessian)
            matrix += contact.jacobian(u)
        return matrix, hessian.made_definite(face.model.scalar_stiffness.diagonal(), 0)[0]

    def _gradient_derivatives(self, derivatives: PoseDerivatives) -> Floats:
        """dg/dw, (D, 3 N)."""
        problem = self._face.model.posed(self._pose)
        rows = np.array(
            [self._face.model.gradient_derivative(problem, self._u, *derivative) for derivative in zip(*derivatives)]
        )
        if self._face.contact:
            contact = ContactDerivatives(
                self._face.contact, self._face.model, self._pose, self._u, self._keys.positions
            )
            for row, *derivative in zip(rows, *derivatives, self._keys.jacobian(derivatives)):
                row += contact.along(*derivative)
        return rows.reshape(len(rows), -1)
