"""The hot loops of the ICT face at NORMAL: the bytes that each must touch, a second, against the memory's own rate.

The cells' forces are also set against a loop that only fetches each cell's corners and adds them back.
"""

from collections.abc import Callable
from timeit import repeat

import numpy as np
from numba import njit, prange

from muscle_rig.core.arrays import Floats
from muscle_rig.core.physics.energies.elastic import Elastic
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.physics.simulation import Simulation
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged


@njit(parallel=True)
def _triad(a: Floats, b: Floats, c: Floats) -> None:
    for i in prange(len(a)):
        a[i] = b[i] + 3 * c[i]


def _unchanged(corners: Floats, *_: object) -> tuple[Floats]:
    return (corners,)


def _seconds(work: Callable[[], object]) -> float:
    return float(np.median(repeat(work, number=1, repeat=31)))


def main() -> None:
    streams = np.ones((3, 30_000_000))
    memory = streams.nbytes / _seconds(lambda: _triad(*streams))
    print(f"Memory, by McCalpin's triad: {memory / 1e9:.1f} GB/s")
    rig, morphs = rigged(shared_data.ict())
    simulation = Simulation(rig, morphs, PRESETS["LIVING"])
    pose = keyed_pose(rig, shared_data.take("speech", rig.survey.face.key_names)[100])
    u, cells = simulation.solve(pose).u, simulation.model.posed(pose).terms[0]
    assert isinstance(cells, Elastic)
    solver, elements, sums = vars(simulation.solver), vars(cells.elements), np.zeros_like(u)
    memories, precondition = solver["_memories"], solver["_precondition"]
    loops = {
        "Forces of the cells": (
            lambda: cells.add_gradient(u, sums),
            elements["_constants"].blocks.nbytes + elements["_corners"].nbytes + cells.inputs.blocks.nbytes,
        ),
        "Triangular solves": (lambda: precondition(u), 2 * (precondition._nodes.nbytes + precondition._factors.nbytes)),
        "The step from the memories": (memories.step, 2 * len(memories._recent) * u.nbytes),
    }
    for name, (work, size) in loops.items():
        seconds = _seconds(work)
        print(f"{name}: {1000 * seconds:.2f} ms, {(size + 2 * u.nbytes) / seconds / memory:.0%} of that")
    moving = _seconds(lambda: cells.elements.add_vectors(_unchanged, u, cells.inputs, sums, u))
    print(f"Fetching and adding back alone: {1000 * moving:.2f} ms")


if __name__ == "__main__":
    main()
