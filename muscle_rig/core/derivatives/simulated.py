"""The simulated face and its derivatives, by differentiating the equilibrium g(u, w) = 0: du/dw = -(dg/du)^-1 dg/dw."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..anatomy.morphs import Morphs
from ..arrays import Floats, Sparse
from ..geometry.cholesky import Cholesky
from ..physics.hessian import Hessian
from ..physics.lbfgs import Lbfgs
from ..physics.model import Model
from ..physics.newton import Newton
from ..physics.settings import Settings
from ..pose import Pose
from ..rig import Rig
from ..simulation import Simulation, Solution
from .contact_slopes import ContactSlopes
from .linear_system import solve_all
from .models import PosedKeys, Slopes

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

    def jacobian(self, slopes: Slopes) -> Floats:
        flesh, jacobian = self._face.rig.flesh, self._keys.jacobian(slopes)
        for own, u_slope in zip(jacobian, solve_all(*self._system, -self._gradient_slopes(slopes))):
            own[flesh.moved] += flesh.embedding @ u_slope.reshape(-1, 3)
        return jacobian

    def gradient(self, by_positions: Floats, slopes: Slopes) -> Floats:
        """One solve, of the adjoint system, however many parameters there are."""
        flesh, (matrix, cholesky) = self._face.rig.flesh, self._system
        adjoint = solve_all(matrix.T, cholesky, (flesh.embedding.T @ by_positions[flesh.moved]).reshape(1, -1))[0]
        return self._keys.gradient(by_positions, slopes) - self._gradient_slopes(slopes) @ adjoint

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

    def _gradient_slopes(self, slopes: Slopes) -> Floats:
        """dg/dw, (D, 3 N)."""
        problem = self._face.model.posed(self._pose)
        rows = np.array([self._face.model.gradient_slope(problem, self._u, *slope) for slope in zip(*slopes)])
        if self._face.contact:
            contact = ContactSlopes(self._face.contact, self._face.model, self._pose, self._u, self._keys.positions)
            for row, *slope in zip(rows, *slopes, self._keys.jacobian(slopes)):
                row += contact.along(*slope)
        return rows.reshape(len(rows), -1)
