"""The whole energy of a rig's flesh, made ready for one pose after another."""

from typing import Any, NamedTuple

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..face.pose import Pose
from .body import Body
from .drive import Drive
from .energies.air import Air
from .energies.cells import Cells
from .energies.energy import Energy, Unposed
from .energies.exertion import Exertion
from .energies.fibres import FibreTension
from .energies.friction import Friction
from .energies.gravity import Gravity
from .energies.inertia import Inertia
from .energies.load import Load
from .energies.skin import SkinTension
from .energies.soft_cells import SoftCells
from .energies.springs import Tracks
from .energies.sticky_lips import StickyLips
from .energies.ties import Ties
from .moduli import WEIGHT
from .settings import Settings
from .terms import Term

# Contact is not among them, because it is measured anew as the flesh moves.
ENERGIES: list[type[Energy[Any]]] = [
    Cells,
    SoftCells,
    FibreTension,
    Tracks,
    Ties,
    SkinTension,
    Exertion,
    Gravity,
    Inertia,
    Air,
    StickyLips,
    Friction,
]
_SAMPLE = slice(None, None, 13)  # of the nodes
_SAG = 12.0  # mm that a load of 1 g counts as


class Problem(NamedTuple):
    """One pose's energy."""

    drive: Drive
    terms: list[Term]  # one for each of the energies


class Model:
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings, dtype: Any) -> None:
        self.rig, self.settings = rig, settings
        self._body = Body(rig, morphs, settings, dtype)
        self.energies = [energy(self._body) for energy in ENERGIES if energy.applies(settings)]
        for energy in self.energies:
            energy.add_stiffness(self._body.stiffness_parts)
        self.scalar_stiffness = self._body.scalar_stiffness

    def drive(self, pose: Pose) -> Drive:
        return self._body.drive(pose)

    def posed(self, pose: Pose) -> Problem:
        at = self.drive(pose)
        return Problem(at, [energy.posed(at) for energy in self.energies])

    def causes(self, problem: Problem) -> Floats:
        """A sample of the morph and the loads, (C,), scaled so that the length of a change is its rms in mm."""
        morph, weights = problem.drive.morph[_SAMPLE], WEIGHT * self._body.node_volumes[_SAMPLE, None].clip(1e-3)
        loads = (term.force[_SAMPLE] for term in problem.terms if isinstance(term, Load) and term.force is not None)
        return np.r_[morph, _SAG * sum(loads, 0 * morph) / weights].ravel() / np.sqrt(morph.size)

    def drive_derivative(self, at: Drive, weights: Floats, bones: Floats) -> Drive:
        """Along a change of the weights, (K,), and bones, (B, 3, 4)."""
        return self._body.drive_derivative(at, weights, bones)

    def gradient_derivative(self, problem: Problem, u: Floats, change: Drive) -> Floats:
        """The derivative of the gradient at a fixed u, along a change of the pose."""
        parts = (energy.gradient_derivative(term, u, change) for energy, term in self._moved_by_pose(problem))
        return sum(parts, np.zeros_like(u))

    def weighted_derivatives(self, problem: Problem, u: Floats, adjoint: Floats, changes: list[Drive]) -> Floats:
        """adjoint . `gradient_derivative` for each change, at little more than the cost of one."""
        parts = [energy.weighted_derivative(term, u, adjoint) for energy, term in self._moved_by_pose(problem)]
        return np.array([sum(part(change) for part in parts) for change in changes], float)

    def _moved_by_pose(self, problem: Problem) -> list[tuple[Energy[Any], Term]]:
        return [pair for pair in zip(self.energies, problem.terms) if not isinstance(pair[0], Unposed)]
