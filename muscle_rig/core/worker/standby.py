"""The job of a worker that keeps one face's simulation started, and solves whatever it is sent."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..errors import RigError
from ..face.pose import Pose
from ..physics.sculpted import lone_key
from ..physics.settings import Settings
from ..physics.simulation import Simulation
from ..progress import Progress, Steps
from .calls import Mailbox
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


@dataclass(frozen=True)
class Reply:
    ticket: int
    solved: Solved | None = None
    error: str = ""


def stand_by(orders: Mailbox[Order], reply: Callable[[Reply], None]) -> Steps[int]:
    """Never ends. Each order that is not dropped gets one reply."""
    yield Progress(0.0, "")
    waiting = deque[Order]()
    rig: Rig
    morphs: Morphs
    while True:
        while not waiting or not orders.is_empty():
            order = orders.receive()
            if setup := order.setup:
                waiting.clear()
                rig = setup.rig or rig  # noqa: F821
                morphs = setup.morphs or morphs  # noqa: F821
            waiting.append(order)
        order = waiting.popleft()
        if order.setup:
            simulation = None  # or there would be two in memory
            simulation = Simulation(rig, morphs, order.setup.settings)
            simulation.solve(lone_key(rig, 0))  # loads the kernels
            reply(Reply(order.ticket))
        elif order.pose and simulation:
            try:
                reply(Reply(order.ticket, as_solved(rig, order.pose, simulation.solve(order.pose))))
            except RigError as error:
                reply(Reply(order.ticket, error=str(error)))
