"""The simulated face and its derivatives, by differentiating the equilibrium g(u, w) = 0: du/dw = -(dg/du)^-1 dg/dw."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...anatomy.morphs import Morphs
from ...anatomy.rig import Rig
from ...arrays import Floats
from ...face.pose import Pose
from ...threads import one_blas_thread
from ..drive import Drive
from ..hessian import Hessian
from ..model import Problem
from ..settings import Settings
from ..simulation import Simulation, Solution, direct_correction
from ..solvers.lbfgs import Lbfgs
from ..solvers.newton import Newton
from ..solvers.preconditioner import Preconditioner
from .contact import ContactDerivatives
from .linear_system import LinearSystem
from .models import PoseDerivatives, PosedKeys

_SINGLE_PRECISION = 1e-3  # mm: the finest tolerance that the fast solver can meet


class SimulatedFace:
    """Equilibria are found to `settings.tolerance`, by Newton's method where single precision falls short."""

    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings) -> None:
        self.rig = rig
        coarse = replace(settings, tolerance=max(settings.tolerance, _SINGLE_PRECISION))
        self._fast = Simulation(rig, morphs, coarse, Lbfgs)
        self._fine = Simulation(rig, morphs, settings, Newton) if settings.tolerance < _SINGLE_PRECISION else None
        self.model, self.contact = (self._fine or self._fast).model, (self._fine or self._fast).contact
        self.restraint = self._fast.restraint
        self.hessian = Hessian(len(rig.flesh.nodes))  # its pattern serves for every pose

    def at(self, pose: Pose) -> "PosedFlesh":
        solution = self._fast.solve(pose)
        return PosedFlesh(self, pose, self._fine.solve(pose, solution.u) if self._fine else solution)

    @cached_property
    def preconditioner(self) -> Preconditioner | None:
        """None at a fine tolerance, which deserves the digits that a factorisation gives."""
        return None if self._fine else Preconditioner(self.model.scalar_stiffness)


class PosedFlesh:
    def __init__(self, face: SimulatedFace, pose: Pose, solution: Solution) -> None:
        self._face, self._pose, self.solution = face, pose, solution
        self.keys, self._u = PosedKeys(face.rig.survey.face, pose), solution.u.astype(float)
        self.positions = self.keys.positions.copy()
        self.positions[face.rig.moved] += solution.correction
        self.derivatives_converged = True

    @one_blas_thread()
    def jacobian(self, derivatives: PoseDerivatives) -> Floats:
        flesh, jacobian, changes = self._face.rig.flesh, self.keys.jacobian(derivatives), self._changes(derivatives)
        kept = self._face.restraint.kept(self._pose.weights)[:, None]
        forces = np.empty((len(changes), *self._u.shape), np.float32)
        for own, force, change in zip(jacobian, forces, changes):
            force[:] = -self._face.model.gradient_derivative(self._problem, self._u, change)
            if self._contact:
                gradient, given = self._contact.along(change)
                force -= gradient
                own[flesh.moved] += kept * given
        nodes, self.derivatives_converged = self._system.solve_all(np.moveaxis(forces, 0, 2))
        if flexed := [change.flexed for change in changes if change.flexed is not None]:
            nodes += np.stack(flexed, axis=2)
        skin = (flesh.embedding @ nodes.reshape(len(nodes), -1)).reshape(len(flesh.moved), 3, -1)
        jacobian[:, flesh.moved] += kept * np.moveaxis(skin, 2, 0)
        if (kept < 1).any():
            jacobian[:, flesh.moved] += self._backing_off(derivatives)
        return jacobian

    @one_blas_thread()
    def gradient(self, by_positions: Floats, derivatives: PoseDerivatives) -> Floats:
        """One solve, of the adjoint system, however many parameters there are."""
        face, changes = self._face, self._changes(derivatives)
        kept = face.restraint.kept(self._pose.weights)[:, None]
        by_moved = kept * by_positions[face.rig.moved]
        by_nodes = face.rig.flesh.embedding.T @ by_moved
        adjoint, self.derivatives_converged = self._system.transposed.solve(by_nodes, face.preconditioner)
        total = self.keys.gradient(by_positions, derivatives)
        if (kept < 1).any():
            total += np.tensordot(self._backing_off(derivatives), by_positions[face.rig.moved], 2)
        total -= face.model.weighted_derivatives(self._problem, self._u, adjoint, changes)
        for number, change in enumerate(changes):
            if change.flexed is not None:
                total[number] += np.vdot(by_nodes, change.flexed)
            if self._contact:
                gradient, given = self._contact.along(change)
                total[number] += np.vdot(by_moved, given) - np.vdot(adjoint, gradient)
        return total

    def _backing_off(self, derivatives: PoseDerivatives) -> Floats:
        """How the correction changes as more or less of it is kept, (D, R, 3)."""
        face, at = self._face, self._problem.drive
        contact = face.contact.posed(at) if face.contact else None
        whole = face.rig.flesh.embedding @ self._u + direct_correction(face.rig, at, contact)
        return face.restraint.derivatives(self._pose.weights, derivatives.weights)[:, :, None] * whole

    @cached_property
    def _problem(self) -> Problem:
        return self._face.model.posed(self._face.restraint.felt(self._pose))

    @cached_property
    def _contact(self) -> ContactDerivatives | None:
        """None where nothing touches."""
        face, at = self._face, self._problem.drive
        if not face.contact:
            return None
        posed = face.contact.posed(at)
        posed.penalty(self._u)
        narrowed = face.contact.narrowed(posed)
        return ContactDerivatives(narrowed, at, self._u, len(face.rig.moved)) if narrowed else None

    @cached_property
    def _system(self) -> LinearSystem:
        """dg/du."""
        hessian = self._face.hessian
        hessian.clear()
        for term in self._problem.terms:
            term.add_hessian(self._u, hessian)
        contact = self._contact.by_nodes if self._contact else csr_array((self._u.size,) * 2)
        return LinearSystem(hessian.blocks(np.float32), contact, self._face.rig.flesh.nodes)

    def _changes(self, derivatives: PoseDerivatives) -> list[Drive]:
        felt = zip(derivatives.weights * self._face.restraint.is_felt, derivatives.bones)
        return [self._face.model.drive_derivative(self._problem.drive, *own) for own in felt]
