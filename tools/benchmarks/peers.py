"""The common problem, solved by us and by peers; then our hot loops against the memory, and Blender's Soft Body.

Every solver starts a frame from the last one's answer plus the morph's step, and is given just the iterations that
bring it within 0.05 mm of the converged answer, which is the same for all. Finding that number is not timed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from muscle_rig.core.arrays import Floats
from muscle_rig.core.physics.solvers.lbfgs import Lbfgs
from muscle_rig.core.physics.solvers.newton import Newton
from tools.benchmarks import bandwidth, peer_solvers, soft_body
from tools.benchmarks.common import furthest, timed
from tools.benchmarks.common_problem import Problem, Solve, common_problem, ours
from tools.benchmarks.release import COMMIT, figures_at_release

TOLERANCE = 0.05
PATIENCE = 4.0  # seconds for a frame
SOLVERS: dict[str, Callable[[Problem], Solve]] = {
    "Muscle Rig": partial(ours, kind=Lbfgs),
    "Newton with CHOLMOD": partial(ours, kind=Newton),
    "FElupe": peer_solvers.felupe,
    "pbatoolkit": peer_solvers.pbatoolkit,
    "Warp": peer_solvers.warp,
}


def least_time(solve: Solve, start: Floats, answer: Floats, iterations: int) -> tuple[float, int, float]:
    """Seconds, iterations and the error, going up from so many iterations."""
    while True:
        try:
            result, seconds = timed(solve, start, iterations)
        except ArithmeticError:  # a Hessian that is not definite
            return 0.0, iterations, np.inf
        if not (error := furthest(result - answer)) > TOLERANCE or seconds > PATIENCE:
            return seconds, iterations, error
        iterations += 1 + int(iterations * (0.15 if error < 1.5 * TOLERANCE else 0.6))


def compare() -> None:
    problem = common_problem()
    print(f"{len(problem.tets):,} tetrahedra; {problem.is_pinned.mean():.0%} of the nodes are pinned")
    fast, exact = ours(problem, Lbfgs), ours(problem, Newton)
    starts, answers = [], [exact(fast(problem.nodes + problem.morphs[0], 600), 3)]
    for step in np.diff(problem.morphs, axis=0):
        starts.append(answers[-1] + step)
        answers.append(exact(fast(starts[-1], 200), 2))
    own = np.zeros(0)
    for name, make in SOLVERS.items():
        try:
            (solve := make(problem))(problem.nodes, 1)  # compiles
        except ImportError as error:
            print(f"{name} does not run: {error!r}")
            continue
        rows: list[tuple[float, int, float]] = []
        for start, answer in zip(starts, answers[1:]):
            rows.append(least_time(solve, start, answer, 1 + min((row[1] for row in rows), default=0) // 3))
        seconds, iterations, errors = np.transpose(rows)
        own, met = own if len(own) else seconds, errors <= TOLERANCE
        print(f"{name}: {met.sum()} of {len(rows)} frames within the tolerance", end="")
        if met.any():
            print(f", in {iterations[met].mean():.0f} iterations and {seconds[met].mean():.3f} s", end="")
            print(f": {seconds[met].sum() / own[met].sum():.1f} times ours on those", end="")
        print(flush=True)
    then = figures_at_release("peers")["seconds"]
    print(f"Muscle Rig at {COMMIT}: {then:.3f} s, {then / own.mean():.1f} times ours")


if __name__ == "__main__":
    compare()
    bandwidth.main()
    soft_body.main()
