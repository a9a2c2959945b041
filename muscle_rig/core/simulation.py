"""The equilibrium of the flesh in one pose after another."""

from dataclasses import dataclass

import numpy as np

from .anatomy.morphs import Morphs
from .arrays import Floats
from .physics.lbfgs import Lbfgs
from .physics.model import Model
from .physics.preconditioner import Preconditioner
from .physics.settings import Settings
from .pose import Pose
from .rig import Rig


@dataclass(frozen=True)
class Solution:
    correction: Floats  # (len(rig.moved), 3)
    activations: Floats  # (M,)
    converged: bool
    contact_resolved: bool


class Simulation:
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings) -> None:
        self._model = Model(rig, morphs, settings, np.float32)
        self._precondition = Preconditioner(self._model.scalar_stiffness())

    def solve(self, pose: Pose) -> Solution:
        problem, solver = self._model.posed(pose), Lbfgs(self._precondition)
        embedding = self._model.rig.flesh.embedding
        u = np.zeros(self._model.rig.flesh.nodes.shape, np.float32)
        for _ in range(60):
            before, u = u, solver.iterate(problem.terms, u, 10)
            if moved := np.abs(embedding @ (u - before)).max() < self._model.settings.tolerance / 4:
                break
        self.u, self.count = u, solver.count
        return Solution(embedding @ u, problem.activations, bool(moved), True)
