"""One face's warm worker. Undo frees Blender's objects under our feet, so none is held between two steps."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

from ...core.anatomy.morphs import Morphs
from ...core.anatomy.rig import Rig
from ...core.cache.index import Conditions
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.physics.reduced.lips import Lips
from ...core.progress import Steps
from ...core.worker.calls import Mailbox
from ...core.worker.following import Answer
from ...core.worker.jobs import Solved
from ...core.worker.process import in_worker
from ...core.worker.standby import Order, Reply, Setup, stand_by
from ..face.binding import Built
from ..rig.precomputing import precomputed
from ..rig.rigged import Rigged, load_morphs
from ..rig.settings import read_settings

_MOST_SENT = 2  # poses: the worker goes on to the second while the first comes back


class _Request(NamedTuple):
    number: int
    pose: Pose
    keep: Callable[[int, Solved], None]
    fail: Callable[[int, RigError], None]


class Standby:
    """No method waits. Callbacks are called within `step`, by whoever steps."""

    def __init__(self) -> None:
        self.conditions: Conditions | None = None  # under which it solves
        self.former_names: dict[int, dict[str, str]] = {}
        # What poses are to be read with. None while edited keys are precomputed, after which it is not the stored one.
        self.built: Built | None = None
        self.error: RigError | None = None  # that has ended it
        self.used_at = time.monotonic()
        self.renewals = 0
        self.lips: Lips | None = None
        self._followed: tuple[int, Callable[[int, Answer | RigError], None]] | None = None  # from this ticket on
        self._tickets, self._starting = count(1), 0  # the ticket of a setup that is under way
        self._waiting, self._sent = deque[_Request](), dict[int, _Request]()
        self._held: tuple[Rig | None, Morphs | None] = None, None  # by the worker
        self._preparing: Steps[None] | None = None
        self._orders = Mailbox[Order]()
        self._steps = in_worker(stand_by, self._orders, self._receive)
        next(self._steps)

    @property
    def is_warm(self) -> bool:
        return bool(self.built and not self._starting and not self.error)

    @property
    def pending(self) -> int:
        """How many poses have yet to come back."""
        return len(self._waiting) + len(self._sent)

    def renew(self, rigged: Rigged, conditions: Conditions) -> None:
        """If they have changed: start the simulation anew, and drop every pose that has not come back."""
        if (conditions, rigged.built.binding.former_names) == (self.conditions, self.former_names):
            return
        self.conditions, self.former_names, self.built = conditions, rigged.built.binding.former_names, None
        self.renewals += 1
        self._drop_all()
        self._preparing = self._prepare(rigged)
        for _ in range(2):  # after which the objects are not read again
            self.step()

    def submit(
        self, poses: Iterable[Pose], keep: Callable[[int, Solved], None], fail: Callable[[int, RigError], None]
    ) -> None:
        """They are solved in order, after those that wait. Each is answered under its number among `poses`."""
        self._waiting.extend(_Request(number, pose, keep, fail) for number, pose in enumerate(poses))
        self._send_more()

    def follow(self, pose: Pose, is_awaited: bool, hear: Callable[[int, Answer | RigError], None]) -> int:
        """Solve it before all others, in place of the last that was followed. Only once `built` is there.

        is_awaited: only the full answer is wanted. Returns the ticket under which the answers are heard.
        """
        ticket, self.used_at = next(self._tickets), time.monotonic()
        self._followed = self._followed[0] if self._followed else ticket, hear
        self._orders.send(Order(ticket, followed=pose, is_awaited=is_awaited))
        return ticket

    def cancel(self) -> None:
        """Drop the poses that wait. The two that the worker may have already still come back."""
        self._waiting.clear()

    def step(self) -> None:
        """Once the worker has failed, every step raises the same RigError."""
        if self.error:
            raise self.error
        try:
            if self._preparing and not next(self._preparing, None):
                self._preparing = None
            next(self._steps)
        except RigError as error:
            self.close(error)
            raise
        self._send_more()

    def close(self, error: RigError | None = None) -> None:
        self.error = error or RigError("The solver was stopped.")
        self._drop_all()
        self._steps.close()

    def _prepare(self, rigged: Rigged) -> Steps[None]:
        settings = read_settings(rigged)
        rigged, morphs = yield from precomputed(rigged, load_morphs(rigged.face), in_worker)
        rig, (held_rig, held_morphs) = rigged.built.rig, self._held
        setup = Setup(None if rig is held_rig else rig, None if morphs is held_morphs else morphs, settings)
        self.built, self._held, self._starting = rigged.built, (rig, morphs), next(self._tickets)
        self._orders.send(Order(self._starting, setup))

    def _send_more(self) -> None:
        while self.built and self._waiting and len(self._sent) < _MOST_SENT and not self.error:
            ticket, self.used_at = next(self._tickets), time.monotonic()
            self._sent[ticket] = self._waiting.popleft()
            self._orders.send(Order(ticket, pose=self._sent[ticket].pose))

    def _receive(self, reply: Reply) -> None:
        if reply.ticket == self._starting:
            self._starting, self.lips = 0, reply.lips
        elif request := self._sent.pop(reply.ticket, None):
            if reply.solved:
                request.keep(request.number, reply.solved)
            else:
                request.fail(request.number, RigError(reply.error))
        elif self._followed and reply.ticket >= self._followed[0]:
            self._followed[1](reply.ticket, reply.answer or RigError(reply.error))

    def _drop_all(self) -> None:
        self._waiting.clear()
        self._sent.clear()
        self._followed = None
        if self._preparing:
            self._preparing.close()
            self._preparing = None
