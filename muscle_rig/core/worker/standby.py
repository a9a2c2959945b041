"""The job of a worker that keeps one face's simulation started, and solves whatever it is sent."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from numba import get_num_threads, set_num_threads

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..errors import RigError
from ..face.pose import Pose
from ..physics.reduced.lips import Lips
from ..physics.sculpted import lone_key
from ..physics.settings import Settings
from ..physics.simulation import Simulation
from ..progress import Progress, Steps
from ..threads import one_blas_thread
from .calls import Mailbox
from .following import Answer, Following
from .jobs import Solved, as_solved


@dataclass(frozen=True)
class Setup:
    """Begin anew, and drop all that waits. A rig or morphs of None are those of the last."""

    rig: Rig | None
    morphs: Morphs | None
    settings: Settings


@dataclass(frozen=True)
class Order:
    ticket: int
    setup: Setup | None = None
    pose: Pose | None = None
    followed: Pose | None = None  # Live's: it goes before the others, and ends the work on the last of its kind
    is_awaited: bool = False


@dataclass(frozen=True)
class Reply:
    ticket: int
    solved: Solved | None = None
    error: str = ""
    answer: Answer | None = None  # to a followed pose
    lips: Lips | None = None  # to a setup


_Replies = Iterator[Reply | None]  # between any two, the work can be left


def stand_by(orders: Mailbox[Order], reply: Callable[[Reply], None]) -> Steps[int]:
    """Never ends. Each order that is not dropped gets one reply, and a followed pose better and better ones."""
    yield Progress(0.0, "")
    desk = _Desk()
    set_num_threads(max(get_num_threads() - 1, 1))  # Blender works beside it
    with one_blas_thread():
        while True:
            while desk.is_idle or not orders.is_empty():
                desk.take(orders.receive())
            if found := desk.work():
                reply(found)


class _Desk:
    def __init__(self) -> None:
        self._rig: Rig
        self._morphs: Morphs
        self._solvers: tuple[Simulation, Following] | None = None
        self._waiting = deque[Order]()
        self._followed: Order | None = None
        self._doing: tuple[Order, _Replies] | None = None

    @property
    def is_idle(self) -> bool:
        return not (self._waiting or self._followed)

    def take(self, order: Order) -> None:
        if setup := order.setup:
            self._rig, self._morphs = setup.rig or self._rig, setup.morphs or self._morphs
            self._waiting, self._followed, self._solvers, self._doing = deque([order]), None, None, None
        elif order.followed:
            self._followed = order
        else:
            self._waiting.append(order)

    def work(self) -> Reply | None:
        """One step of the most urgent order. Another that was under way begins anew when its turn comes."""
        order = self._followed if self._followed and self._solvers else self._waiting[0]
        if not (self._doing and self._doing[0] is order):
            self._doing = order, self._replies(order)
        found = next(self._doing[1])
        if found and (not found.answer or found.answer.is_full):
            if order is self._followed:
                self._followed = None
            else:
                self._waiting.popleft()
        return found

    def _replies(self, order: Order) -> _Replies:
        if order.setup:
            yield Reply(order.ticket, lips=self._start(order.setup.settings).lips)
        assert self._solvers
        simulation, following = self._solvers
        try:
            if order.followed:
                for answer in following.answers(order.followed, order.is_awaited):
                    yield Reply(order.ticket, answer=answer) if answer else None
            elif order.pose:
                for solution in simulation.attempts(order.pose):  # noqa: B007
                    yield None
                yield Reply(order.ticket, as_solved(self._rig, order.pose, solution))
        except RigError as error:
            yield Reply(order.ticket, error=str(error))

    def _start(self, settings: Settings) -> Following:
        simulation = Simulation(self._rig, self._morphs, settings)
        self._solvers = simulation, Following(simulation)
        next(simulation.attempts(lone_key(self._rig, 0)))  # loads the kernels
        return self._solvers[1]
