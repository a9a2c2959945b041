"""The equilibrium of the flesh in one pose after another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..compiled.blends import blended
from ..face.pose import Pose
from ..threads import one_blas_thread
from .contact.model import Contact, PosedContact
from .drive import Drive
from .foresight import Foresight
from .model import Model
from .restraint import Restraint
from .settings import Settings
from .settling import settling
from .solvers.lbfgs import Lbfgs
from .solvers.newton import Newton

_COLD = 0.4  # of the tolerance: a pose that is solved from nothing is what a played one is held against
_NEAR = 1.5  # mm rms: the equilibrium of a pose further off than this is no better a start than the morph


@dataclass(frozen=True)
class Solution:
    correction: Floats  # (len(rig.moved), 3)
    activations: Floats  # (M,)
    converged: bool
    contact_resolved: bool
    u: Floats  # (N, 3): X - X_morphed


class _Reached(NamedTuple):
    morph: Floats
    causes: Floats
    u: Floats
    is_equilibrium: bool


class Simulation:
    """Solving poses in the order of a shot is faster, because each starts from the last.

    The start leaves a trace in the result, of the size of the tolerance.
    """

    @one_blas_thread()
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings, solver: type[Lbfgs | Newton] = Lbfgs) -> None:
        self.model = Model(rig, morphs, settings, solver.dtype)
        self.contact = Contact(rig, settings, self.model.drive) if settings.contact else None
        self.restraint = Restraint(rig, morphs, settings)
        self.solver = solver(self.model.scalar_stiffness)
        self._embedding = rig.flesh.embedding.astype(solver.dtype)
        self._last: _Reached | None = None
        self._foresight = Foresight()

    @one_blas_thread()
    def solve(self, pose: Pose, start: Floats | None = None) -> Solution:
        """start: a u to begin from, in place of the last equilibrium."""
        return next(self._solutions(pose, start, with_attempts=False))

    def attempts(self, pose: Pose, start: Floats | None = None) -> Iterator[Solution]:
        """Better and better ones; the last is the solution. If it is cut short, the next pose starts from there."""
        return self._solutions(pose, start, with_attempts=True)

    def _solutions(self, pose: Pose, start: Floats | None, with_attempts: bool) -> Iterator[Solution]:
        problem = self.model.posed(self.restraint.felt(pose))
        morph, activations = problem.drive.morph, problem.drive.activations
        contact = self.contact.posed(problem.drive) if self.contact else None
        unsolved = direct_correction(self.model.rig, problem.drive, contact)

        def correction(u: Floats) -> Floats:
            return self.restraint.applied(pose, blended(self._embedding, u) + unsolved)

        causes = self.model.causes(problem)
        before = self._last if self._is_near(morph) and not _is_neutral(problem.drive) else None
        if start is not None:
            first = start.astype(self.solver.dtype)
        elif before:
            first = self._foresight.moved(before.u, causes - before.causes)
        else:
            first = np.zeros(morph.shape, self.solver.dtype)
        u, converged, tolerance = first, False, self.model.settings.tolerance * (1 if first.any() else _COLD)
        way, was_buried = settling(self.solver, problem.terms, contact, first, self._embedding, tolerance), False
        for advance, (u, converged) in enumerate(way):
            was_buried |= bool(contact and advance >= self.solver.patience and not contact.resolved())
            self._last = _Reached(morph, causes, u, converged)
            if with_attempts and not converged:
                yield Solution(correction(u), activations, False, True, u)
        # Flesh that never settles may be clear at the last moment by chance.
        resolved = (not contact or contact.resolved()) and (converged or not was_buried)
        if not (converged and resolved):
            self._last = None
        elif before and before.is_equilibrium:
            self._foresight.learn(causes - before.causes, u - before.u)
        yield Solution(correction(u), activations, converged, resolved, u)

    def _is_near(self, morph: Floats) -> bool:
        return bool(self._last and np.mean(np.square(morph - self._last.morph)) < _NEAR**2)


def direct_correction(rig: Rig, at: Drive, contact: PosedContact | None) -> Floats:
    """The part that follows from the pose with no solve: flexed muscles, and the lining's giving way. (R, 3)."""
    correction = np.zeros((len(rig.moved), 3)) if at.flexed is None else blended(rig.flesh.embedding, at.flexed)
    if contact:
        contact.add_given(correction)
    return correction


def _is_neutral(at: Drive) -> bool:
    """It starts from nothing, and so stays exact."""
    pose = at.pose
    is_loaded = pose.air or any(load is not None for load in (pose.gravity, pose.history.sway, pose.history.grips))
    return not (is_loaded or at.morph.any())
