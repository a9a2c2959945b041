"""The equilibrium of the flesh in one pose after another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..compiled.blends import blended
from ..face.pose import Pose
from ..threads import one_blas_thread
from .contact.model import Contact, PosedContact
from .drive import Drive
from .model import Model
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


class Simulation:
    """Solving poses in the order of a shot is faster, because each starts from the last.

    The start leaves a trace in the result, of the size of the tolerance.
    """

    @one_blas_thread()
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings, solver: type[Lbfgs | Newton] = Lbfgs) -> None:
        self.model = Model(rig, morphs, settings, solver.dtype)
        self.contact = Contact(rig, settings, self.model.drive) if settings.contact else None
        self.solver = solver(self.model.scalar_stiffness)
        self._embedding = rig.flesh.embedding.astype(solver.dtype)
        self._last: tuple[Floats, Floats] | None = None  # a morph and its equilibrium
        self._stride: tuple[Floats, Floats] | None = None  # how both had changed since the pose before

    @one_blas_thread()
    def solve(self, pose: Pose, start: Floats | None = None) -> Solution:
        """start: a u to begin from, in place of the last equilibrium."""
        return next(self._solutions(pose, start, with_attempts=False))

    def attempts(self, pose: Pose, start: Floats | None = None) -> Iterator[Solution]:
        """Better and better ones; the last is the solution. If it is cut short, the next pose starts from there."""
        return self._solutions(pose, start, with_attempts=True)

    def _solutions(self, pose: Pose, start: Floats | None, with_attempts: bool) -> Iterator[Solution]:
        problem = self.model.posed(pose)
        morph, activations = problem.drive.morph, problem.drive.activations
        contact = self.contact.posed(problem.drive) if self.contact else None
        unsolved = direct_correction(self.model.rig, problem.drive, contact)
        is_near = self._is_near(morph) and not _is_neutral(problem.drive)
        first = self._warm_start(morph, is_near) if start is None else start.astype(self.solver.dtype)
        before, self._stride, u, converged = self._last if is_near else None, None, first, False
        tolerance = self.model.settings.tolerance * (1 if first.any() else _COLD)
        for u, converged in settling(self.solver, problem.terms, contact, first, self._embedding, tolerance):
            self._last = morph, u
            if with_attempts and not converged:
                yield Solution(blended(self._embedding, u) + unsolved, activations, False, True, u)
        resolved = not contact or contact.resolved()
        self._last = self._last if converged and resolved else None
        self._stride = before and self._last and (morph - before[0], u - before[1])
        yield Solution(blended(self._embedding, u) + unsolved, activations, converged, resolved, u)

    def _is_near(self, morph: Floats) -> bool:
        return bool(self._last and np.mean(np.square(morph - self._last[0])) < _NEAR**2)

    def _warm_start(self, morph: Floats, is_near: bool) -> Floats:
        """The last equilibrium, carried on for as far as the pose goes on in its last direction."""
        if not (self._last and is_near):
            return np.zeros(morph.shape, self.solver.dtype)
        if not self._stride:
            return self._last[1]
        share = np.sum((morph - self._last[0]) * self._stride[0]) / (np.sum(self._stride[0] ** 2) + 1e-9)
        return self._last[1] + float(np.clip(share, 0, 1)) * self._stride[1]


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
