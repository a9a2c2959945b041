"""The flesh follows a moving pose by a few iterations for each answer, on an energy that is posed a part at a time.

Posing the energy costs more than those iterations. A part that is left as it was holds its correction as it was, so
each answer poses those whose places have moved most. Folds, the tongue and the bones are left to the full solve.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Ints
from ...compiled.blends import blended
from ...face.pose import Pose
from ..contact.model import Contact, PosedContact
from ..drive import Drive
from ..simulation import Simulation, direct_correction
from ..solvers.lbfgs import Lbfgs
from ..terms import Term

_ITERATIONS = 2
_AHEAD = 0.8  # of a step: a whole one overshoots wherever a motion slows
_MOUTH, _EYES = ("lips", "upper teeth", "lower teeth"), ("eye.L", "eye.R", "lids.L", "lids.R")
_WATCHED = 256  # nodes of a part
_WAITING = 0.03  # mm of motion that an answer's wait counts as, since loads move no node of the morph
_PROP_MOTION = 0.3  # mm that props are taken to have moved


@dataclass
class _Part:
    kinds: tuple[str, ...]  # of contact; none for the flesh's own energies
    nodes: Ints  # by which its motion is watched
    places: Floats | None = None  # of those, when it was last posed
    terms: Sequence[Term] = ()
    contact: PosedContact | None = None
    waited: int = 0  # answers
    seconds: float = 0.0  # that posing it took

    def urgency(self, at: Drive) -> float:
        if self.places is None:
            return np.inf
        motion = np.sqrt(np.square(at.morph[self.nodes] - self.places).sum() / len(self.nodes))
        return motion + _WAITING * self.waited + _PROP_MOTION * ("props" in self.kinds)


class Reduced:
    """It shares the simulation's model and factorisation, and so takes no time to make."""

    def __init__(self, simulation: Simulation) -> None:
        assert isinstance(simulation.solver, Lbfgs)
        self._simulation, self._rig, self._solver = simulation, simulation.model.rig, simulation.solver
        self._embedding = self._rig.flesh.embedding.astype(simulation.solver.dtype)
        self.u = np.zeros(self._rig.flesh.nodes.shape, simulation.solver.dtype)  # from which the next answer starts
        on_skin, contact = _spread(self._embedding.indices), simulation.contact
        self._flesh, self._props = _Part((), on_skin), _Part(("props",), on_skin)
        self._touching = {kinds: part for kinds in (_MOUTH, _EYES) if contact and (part := _touching(contact, kinds))}

    def answer(self, pose: Pose, seconds: float) -> Floats:
        """The correction, (len(rig.moved), 3). Asked again for one pose, it gets better.

        seconds: for posing. The most urgent part is posed however long it takes.
        """
        restraint, solver = self._simulation.restraint, self._solver
        at = self._simulation.model.drive(restraint.felt(pose))
        parts = [self._flesh, *self._touching.values()]
        if pose.has_obstacles and self._simulation.contact:
            parts.append(self._props)
        else:
            self._props.places = None
        for rank, part in enumerate(sorted(parts, key=lambda part: -part.urgency(at))):
            part.waited += 1
            if not rank or part.places is None or part.seconds < seconds:
                self._pose(part, at)
                seconds -= part.seconds
        self.u = solver.advance([term for part in parts for term in part.terms], self.u, _ITERATIONS)[0]
        if not np.isfinite(self.u.sum()):
            self.u = np.zeros_like(self.u)
            solver.restart()
        mouth = self._touching.get(_MOUTH)
        unsolved = direct_correction(self._rig, at, mouth.contact if mouth else None)
        return restraint.applied(pose, blended(self._embedding, self.u) + unsolved)

    def _pose(self, part: _Part, at: Drive) -> None:
        start, contact = time.perf_counter(), self._simulation.contact
        if contact and part.kinds:
            part.contact = contact.posed(at, part.kinds, with_hidden=part.kinds == _MOUTH)
            part.terms = [part.contact.penalty(self.u)]
        else:
            part.terms = [energy.posed(at) for energy in self._simulation.model.energies]
        part.places, part.waited, part.seconds = at.morph[part.nodes], 0, time.perf_counter() - start


def anticipated(pose: Pose, before: Pose) -> Pose:
    """Where a moving pose will be when its answer is shown, which is one step later."""
    weights = pose.weights + _AHEAD * (pose.weights - before.weights)
    within = weights.clip(pose.weights.clip(max=0), pose.weights.clip(min=1))
    return replace(pose, weights=within, bones=pose.bones + _AHEAD * (pose.bones - before.bones))


def _touching(contact: Contact, kinds: tuple[str, ...]) -> _Part | None:
    probes = [probe for kind in kinds if kind in contact.detectors for probe in contact.detectors[kind].probes]
    return _Part(kinds, _spread(contact.probes.embedding[probes].indices)) if probes else None


def _spread(nodes: Ints) -> Ints:
    """Some of them: the more often one is named, the likelier."""
    return np.random.default_rng(0).choice(nodes, _WATCHED)
