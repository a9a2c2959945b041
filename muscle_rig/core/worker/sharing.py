"""A long shot is shared among workers of one thread each, which is faster than all threads on one frame."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
from numba import get_num_threads

from ..anatomy import memory
from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..face.pose import Pose
from ..physics.settings import Settings
from ..progress import Progress, Steps
from .jobs import Solved, simulate_each
from .process import Runner, in_worker

_LEAST_POSES = 100  # for each worker, which takes seconds to start
_WAIT_SECONDS = 0.01


def solve_all(run: Runner, rig: Rig, morphs: Morphs, settings: Settings, poses: list[Pose]) -> Steps[list[Solved]]:
    results: dict[int, Solved] = {}
    yield from solve_each(run, rig, morphs, settings, poses, results.__setitem__)
    return [results[number] for number in range(len(poses))]


def solve_each(
    run: Runner, rig: Rig, morphs: Morphs, settings: Settings, poses: list[Pose], keep: Callable[[int, Solved], None]
) -> Steps[int]:
    """Like `simulate_each`, but the results come in any order."""
    room = int(memory.available() / memory.needed(rig.tet_count, len(morphs.key_hashes)))
    count, kept = min(get_num_threads(), room, len(poses) // _LEAST_POSES), []
    if count < 2:
        return (yield from run(simulate_each, rig, morphs, settings, poses, keep))

    def keep_from(first: int, number: int, solved: Solved) -> None:
        keep(first + number, solved)
        kept.append(number)

    bounds = np.linspace(0, len(poses), count + 1).astype(int).tolist()
    workers = [
        in_worker(simulate_each, rig, morphs, settings, poses[first:end], partial(keep_from, first), is_alone=False)
        for first, end in zip(bounds, bounds[1:])  # noqa: RUF007
    ]
    with ExitStack() as stack:
        for worker in workers:
            stack.enter_context(closing(worker))
        while workers := [worker for worker in workers if next(worker, None)]:
            yield Progress(len(kept) / len(poses), f"Solved {len(kept)} of {len(poses)}")
            time.sleep(_WAIT_SECONDS)
    return len(poses)
