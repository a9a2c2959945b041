"""Live's side of a warm worker: quick answers while the pose moves, and the full one once it rests."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from numba import get_num_threads, set_num_threads

from ..arrays import Floats
from ..face.pose import Pose
from ..physics.reduced.lip_gauge import LipGauge
from ..physics.reduced.lips import LipGaps, LipGuard
from ..physics.reduced.model import Reduced, anticipated
from ..physics.simulation import Simulation
from .jobs import Solved, as_offsets, as_solved

_FRAME_SECONDS, _POSING_SHARE = 1 / 60, 0.35
_STEP_SECONDS = 0.08  # poses that come sooner after each other are one motion
_REFINEMENTS = 4  # of a pose that has stopped, after which every part of the energy has been posed in it
_REST_SECONDS = 0.12  # before the full solve, which a new pose must wait longer for
_EASING = 0.25, 0.5, 0.75  # the shares of the way to the full answer that are shown
_EASING_SECONDS, _POLL_SECONDS = 0.025, 0.001


@dataclass(frozen=True)
class Answer:
    solved: Solved
    gaps: LipGaps | None
    is_full: bool


@contextmanager
def _beside_blender() -> Iterator[None]:
    """It is busy with the drag, and threads that share its core would hold the others up."""
    set_num_threads(max((threads := get_num_threads()) - 1, 1))
    try:
        yield
    finally:
        set_num_threads(threads)


class Following:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._reduced, contact = simulation, Reduced(simulation), simulation.contact
        self._gauge = LipGauge(simulation.model, contact) if contact and "lips" in contact.detectors else None
        self._rig, self.lips = simulation.model.rig, self._gauge.lips if self._gauge else None
        self._guard = LipGuard(self._rig, self.lips) if self.lips else None
        self._last: tuple[Pose | None, float] = None, 0.0  # and when it came

    def answers(self, pose: Pose, is_awaited: bool) -> Iterator[Answer | None]:
        """It may be left at any of them; None is only a chance to. is_awaited: only the full one is wanted."""
        now, quick = time.monotonic(), None
        (before, then), self._last = self._last, (pose, now)
        if not is_awaited:
            step = max(now - then, _FRAME_SECONDS)
            if before and step < _STEP_SECONDS:
                yield self._quick(anticipated(pose, before), step)
                yield from _waiting(now + step + _FRAME_SECONDS)
            for _ in range(_REFINEMENTS):
                yield (quick := self._quick(pose, _FRAME_SECONDS))
            yield from _waiting(now + _REST_SECONDS)
        for solution in self._simulation.attempts(pose):  # noqa: B007
            yield None
        solved, self._reduced.u = as_solved(self._rig, pose, solution), solution.u
        full = Answer(solved, self._gaps(pose, solution.correction), True)
        if quick:
            for share in _EASING:
                offsets = quick.solved.offsets + np.float32(share) * (solved.offsets - quick.solved.offsets)
                yield replace(quick, solved=replace(quick.solved, offsets=offsets))
                yield from _waiting(time.monotonic() + _EASING_SECONDS)
        yield full

    @_beside_blender()
    def _quick(self, pose: Pose, seconds: float) -> Answer:
        correction = self._reduced.answer(pose, _POSING_SHARE * seconds)
        if (gaps := self._gaps(pose, correction)) and self._guard:
            correction, gaps = self._guard.parted(correction, gaps, self._guard.parting(gaps, pose))
        return Answer(Solved(as_offsets(self._rig, pose, correction), False, True), gaps, False)

    def _gaps(self, pose: Pose, correction: Floats) -> LipGaps | None:
        return self._gauge.gaps(pose, correction) if self._gauge else None


def _waiting(until: float) -> Iterator[None]:
    while time.monotonic() < until:
        time.sleep(_POLL_SECONDS)
        yield
