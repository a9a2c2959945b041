"""A fine rig's Hessian is too large to factorise. A fit needs exact positions but only a fair Jacobian."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...anatomy import rig as rigs
from ...anatomy.morphs import Morphs
from ...arrays import Floats
from ...face.pose import Pose
from ...progress import Progress, Steps, finish
from ..settings import Settings
from ..simulation import Simulation
from .models import FaceModel, PoseDerivatives, PosedFace, PosedKeys
from .simulated import SimulatedFace

MOST_FACTORISED = 120_000  # tetrahedra


def fitting_model(rig: rigs.Rig, morphs: Morphs, settings: Settings) -> Steps[FaceModel]:
    yield Progress(0.0, "Starting the solver")
    if rig.tet_count <= MOST_FACTORISED:
        return SimulatedFace(rig, morphs, settings)
    coarse = finish(rigs.build(rig.survey, "NORMAL"))
    return TwoLevels(
        Simulation(rig, morphs, settings), SimulatedFace(coarse, finish(rigs.precompute(coarse)), settings)
    )


@dataclass(frozen=True)
class TwoLevels:
    """Positions from the fine rig, and derivatives from a coarse one with the standard muscles."""

    fine: Simulation
    coarse: SimulatedFace

    def at(self, pose: Pose) -> "PosedTwice":
        return PosedTwice(self, pose)


class PosedTwice:
    def __init__(self, levels: TwoLevels, pose: Pose) -> None:
        self._coarse, self._pose, rig = levels.coarse, pose, levels.fine.model.rig
        self.keys = PosedKeys(rig.survey.face, pose)
        self.positions = self.keys.positions.copy()
        self.positions[rig.moved] += levels.fine.solve(pose).correction

    @property
    def derivatives_converged(self) -> bool:
        return self._rough.derivatives_converged

    def jacobian(self, derivatives: PoseDerivatives) -> Floats:
        return self._rough.jacobian(derivatives)

    def gradient(self, by_positions: Floats, derivatives: PoseDerivatives) -> Floats:
        return self._rough.gradient(by_positions, derivatives)

    @cached_property
    def _rough(self) -> PosedFace:
        return self._coarse.at(replace(self._pose, extra_activations=np.zeros(len(self._coarse.rig.muscles.names))))
