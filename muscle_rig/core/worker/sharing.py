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

_LEAST_POSES = 60  # in a run: a worker takes seconds to start, and each run begins cold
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

    def keep_among(numbers: list[int], number: int, solved: Solved) -> None:
        keep(numbers[number], solved)
        kept.append(number)

    # The runs are dealt out in turn, so that no worker gets all the busy frames.
    runs = np.array_split(np.arange(len(poses)), len(poses) // _LEAST_POSES // count * count)
    workers = [
        in_worker(
            simulate_each, rig, morphs, settings, [poses[n] for n in own], partial(keep_among, own), is_alone=False
        )
        for own in (np.concatenate(runs[worker::count]).tolist() for worker in range(count))
    ]
    with ExitStack() as stack:
        for worker in workers:
            stack.enter_context(closing(worker))
        while workers := [worker for worker in workers if next(worker, None)]:
            yield Progress(len(kept) / len(poses), f"Solved {len(kept)} of {len(poses)}")
            time.sleep(_WAIT_SECONDS)
    return len(poses)
