"""The equilibrium of the flesh in one pose after another."""

from dataclasses import dataclass

import numpy as np

from .anatomy.morphs import Morphs
from .arrays import Floats
from .physics.lbfgs import Lbfgs
from .physics.model import Model
from .physics.newton import Newton
from .physics.predictor import Predictor
from .physics.settings import Settings
from .pose import Pose
from .rig import Rig


@dataclass(frozen=True)
class Solution:
    correction: Floats  # (len(rig.moved), 3)
    activations: Floats  # (M,)
    converged: bool
    contact_resolved: bool
    u: Floats  # (N, 3): X - X_morphed


class Simulation:
    """Solving poses in the order of a shot is faster, and gives the same results."""

    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings, solver: type[Lbfgs | Newton] = Lbfgs) -> None:
        self.model = Model(rig, morphs, settings, solver.dtype)
        self.solver = solver(self.model)
        self._embedding = rig.flesh.embedding.astype(solver.dtype)
        self._predictor = Predictor()

    def solve(self, pose: Pose, start: Floats | None = None) -> Solution:
        """start: a u to begin from, in place of one predicted from the earlier poses."""
        problem, solver = self.model.posed(pose), self.solver
        u = self._predictor.start(problem.morph) if start is None else start.astype(solver.dtype)
        correction, converged = self._embedding @ u, False
        solver.restart()
        for _ in range(solver.most_advances):
            u, telling = solver.advance(problem.terms, u)
            before, correction = correction, self._embedding @ u
            if converged := telling and np.abs(correction - before).max() < solver.settled * self.model.settings.tolerance:
                break
        self._predictor.remember(problem.morph, u)
        return Solution(correction, problem.activations, bool(converged), True, u)
