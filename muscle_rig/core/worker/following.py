"""Live's side of a warm worker: quick answers while the pose moves, and the full one once it rests."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from ..arrays import Floats
from ..face.pose import Pose
from ..physics.reduced.lip_gauge import LipGauge
from ..physics.reduced.lips import LipGaps
from ..physics.reduced.model import Reduced, anticipated
from ..physics.simulation import Simulation
from .jobs import Solved, as_offsets, as_solved

_FRAME_SECONDS, _POSING_SHARE = 1 / 60, 0.35
_STEP_SECONDS = 0.06  # poses that come sooner after each other are one motion
_REFINEMENTS = 4  # of a pose that has stopped, after which every part of the energy has been posed in it
_REST_SECONDS = 0.1  # before the full solve, which a new pose must wait longer for
_EASING = 0.25, 0.5, 0.75  # the shares of the way to the full answer that are shown
_EASING_SECONDS, _POLL_SECONDS = 0.025, 0.001


@dataclass(frozen=True)
class Answer:
    solved: Solved
    gaps: LipGaps | None
    is_full: bool


class Following:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._reduced, contact = simulation, Reduced(simulation), simulation.contact
        self._gauge = LipGauge(simulation.model, contact) if contact and "lips" in contact.detectors else None
        self._rig, self.lips = simulation.model.rig, self._gauge.lips if self._gauge else None
        self._last: tuple[Pose | None, float] = None, 0.0  # and when it came

    def answers(self, pose: Pose, is_awaited: bool) -> Iterator[Answer | None]:
        """It may be left at any of them; None is only a chance to. is_awaited: only the full one is wanted."""
        now, quick = time.monotonic(), None
        (before, then), self._last = self._last, (pose, now)
        if not is_awaited:
            step = max(now - then, _FRAME_SECONDS)
            if before and step < _STEP_SECONDS:
                ahead = anticipated(pose, before)
                yield self._quick(ahead, self._reduced.answer(ahead, _POSING_SHARE * step))
                yield from _waiting(now + step + _FRAME_SECONDS)
            for _ in range(_REFINEMENTS):
                yield self._quick(pose, quick := self._reduced.answer(pose, _POSING_SHARE * _FRAME_SECONDS))
            yield from _waiting(now + _REST_SECONDS)
        for solution in self._simulation.attempts(pose):  # noqa: B007
            yield None
        solved, self._reduced.u = as_solved(self._rig, pose, solution), solution.u
        if quick is not None:
            for share in _EASING:
                yield self._quick(pose, quick + share * (solution.correction - quick))
                yield from _waiting(time.monotonic() + _EASING_SECONDS)
        yield Answer(solved, self._gaps(pose, solution.correction), True)

    def _quick(self, pose: Pose, correction: Floats) -> Answer:
        return Answer(Solved(as_offsets(self._rig, pose, correction), False, True), self._gaps(pose, correction), False)

    def _gaps(self, pose: Pose, correction: Floats) -> LipGaps | None:
        return self._gauge.gaps(pose, correction) if self._gauge else None


def _waiting(until: float) -> Iterator[None]:
    while time.monotonic() < until:
        time.sleep(_POLL_SECONDS)
        yield
