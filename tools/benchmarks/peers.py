"""The common problem, solved by us and by peers; then our hot loops against the memory, and Blender's Soft Body.

Every solver starts a frame from the last one's answer plus the morph's step, and is given just the iterations that
bring it within 0.05 mm of the converged answer, which is the same for all. Finding that number is not timed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from muscle_rig.core.arrays import Floats
from muscle_rig.core.physics.lbfgs import Lbfgs
from muscle_rig.core.physics.newton import Newton
from tools.benchmarks import bandwidth, peer_solvers, soft_body
from tools.benchmarks.common import furthest, timed
from tools.benchmarks.common_problem import Problem, Solve, common_problem, ours

TOLERANCE = 0.05
PATIENCE = 6.0  # seconds for a frame
SOLVERS: dict[str, Callable[[Problem], Solve]] = {
    "Muscle Rig": partial(ours, kind=Lbfgs),
    "Newton with CHOLMOD": partial(ours, kind=Newton),
    "FElupe": peer_solvers.felupe,
    "pbatoolkit, Anderson": partial(peer_solvers.pbatoolkit, acceleration="anderson", setting=5),
    "pbatoolkit, Chebyshev": partial(peer_solvers.pbatoolkit, acceleration="chebyshev", setting=0.95),
    "Warp": peer_solvers.warp,
}


def least_time(solve: Solve, start: Floats, answer: Floats, iterations: int) -> tuple[float, int, float]:
    """Seconds, iterations and the error, going up from so many iterations."""
    while True:
        result, seconds = timed(solve, start, iterations)
        if not (error := furthest(result - answer)) > TOLERANCE or seconds > PATIENCE:
            return seconds, iterations, error
        iterations += 1 + int(iterations * (0.15 if error < 1.5 * TOLERANCE else 0.6))


def compare() -> None:
    problem = common_problem()
    print(f"{len(problem.tets):,} tetrahedra; {problem.is_pinned.mean():.0%} of the nodes are pinned")
    fast, exact = ours(problem, Lbfgs), ours(problem, Newton)
    starts, answers = [], [exact(fast(problem.nodes + problem.morphs[0], 60), 3)]
    for step in np.diff(problem.morphs, axis=0):
        starts.append(answers[-1] + step)
        answers.append(exact(fast(starts[-1], 20), 2))
    own = None
    for name, make in SOLVERS.items():
        try:
            (solve := make(problem))(starts[0], 1)  # compiles
            rows = [least_time(solve, starts[0], answers[1], 1)]
            for start, answer in zip(starts[1:], answers[2:]):
                if rows[-1][2] <= TOLERANCE:
                    rows.append(least_time(solve, start, answer, 1 + rows[-1][1] // 3))
        except (ImportError, ArithmeticError) as error:
            print(f"{name} does not run: {error!r}")
            continue
        seconds, iterations, _ = np.mean(rows, axis=0)
        own = own or seconds
        if rows[-1][2] <= TOLERANCE:
            print(f"{name}: {seconds:.3f} s a frame, {iterations:.0f} iterations, {seconds / own:.1f} times ours")
        else:
            print("{} is stopped after {:.0f} s and {} iterations, {:.2f} mm off".format(name, *rows[-1]))


if __name__ == "__main__":
    compare()
    bandwidth.main()
    soft_body.main()
