"""The simulated face and its derivatives, by differentiating the equilibrium g(u, w) = 0: du/dw = -(dg/du)^-1 dg/dw."""

from collections.abc import Iterator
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
from ..simulation import Simulation, Solution, direct_correction
from ..solvers.lbfgs import Lbfgs
from ..solvers.newton import Newton
from .contact import ContactDerivatives
from .linear_system import solve_all
from .models import PoseDerivatives, PosedKeys

_SINGLE_PRECISION = 1e-3  # mm: the finest tolerance that the fast solver can meet
_STEP = 1e-6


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
        for own, change, direct in zip(jacobian, changes, self._direct_derivatives(derivatives)):
            own[flesh.moved] += flesh.embedding @ change.reshape(-1, 3) + direct
        return jacobian

    def gradient(self, by_positions: Floats, derivatives: PoseDerivatives) -> Floats:
        """One solve, of the adjoint system, however many parameters there are."""
        flesh, (matrix, cholesky) = self._face.rig.flesh, self._system
        by_nodes = flesh.embedding.T @ by_positions[flesh.moved]
        [adjoint], self.derivatives_converged = solve_all(matrix.T, cholesky, by_nodes.reshape(1, -1))
        direct = [np.vdot(by_positions[flesh.moved], own) for own in self._direct_derivatives(derivatives)]
        through_flesh = -self._gradient_derivatives(derivatives) @ adjoint
        return self._keys.gradient(by_positions, derivatives) + through_flesh + direct

    @cached_property
    def _system(self) -> tuple[Sparse, Cholesky]:
        """dg/du, and a factorisation of its symmetric part, made definite if it must be."""
        face, u = self._face, self._u
        problem, hessian = face.model.posed(self._pose), Hessian(len(u))
        for term in problem.terms:
            term.add_hessian(u, hessian)
        matrix = hessian.matrix()
        if face.contact:
            contact = face.contact.posed(problem.drive)
            contact.penalty(u).add_hessian(u, hessian)
            matrix += contact.jacobian(u)
        return matrix, hessian.made_definite(face.model.scalar_stiffness.diagonal(), 0)[0]

    def _direct_derivatives(self, derivatives: PoseDerivatives) -> Iterator[Floats]:
        """Those of `direct_correction`, each (R, 3). It goes through contact's searches, so they are differences."""
        face, pose = self._face, self._pose

        def direct(near: Pose) -> Floats:
            at = face.model.drive(near)
            return direct_correction(face.rig, at, face.contact.posed(at, only=()) if face.contact else None)

        here = direct(pose) if face.model.settings.living else np.zeros((len(face.rig.moved), 3))
        for weights, bones in zip(*derivatives):
            near = pose.stepped(replace(pose, weights=weights, bones=bones), _STEP)
            yield (direct(near) - here) / _STEP if here.any() else here

    def _gradient_derivatives(self, derivatives: PoseDerivatives) -> Floats:
        """dg/dw, (D, 3 N)."""
        problem = self._face.model.posed(self._pose)
        changes = [self._face.model.drive_derivative(problem.drive, *derivative) for derivative in zip(*derivatives)]
        rows = np.array([self._face.model.gradient_derivative(problem, self._u, change) for change in changes])
        if self._face.contact:
            contact = ContactDerivatives(
                self._face.contact, self._face.model, self._pose, self._u, self._keys.positions
            )
            for row, *derivative in zip(rows, *derivatives, self._keys.jacobian(derivatives)):
                row += contact.along(*derivative)
        return rows.reshape(len(rows), -1)
