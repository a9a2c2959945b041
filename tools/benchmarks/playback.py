"""The ICT face at NORMAL plays busy speech under LIVING: on one core and on all, and beside the first release."""

import resource
from dataclasses import replace

import numba
import numpy as np

from muscle_rig.core.anatomy.morphs import Morphs
from muscle_rig.core.anatomy.rig import Rig
from muscle_rig.core.face.pose import Pose
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.physics.solvers.newton import Newton
from muscle_rig.core.progress import finish
from muscle_rig.core.worker.process import in_process
from muscle_rig.core.worker.sharing import solve_each
from tools import shared_data
from tools.benchmarks.common import furthest, rigged, timed
from tools.benchmarks.living import performed
from tools.benchmarks.release import COMMIT, figures_at_release

LIVING = PRESETS["LIVING"]
FRAMES = range(200)  # of the speech take, as in the first release's own benchmark
PASSES = 6  # over the frames, there and back, so that the shot is long
NEWTON_EVERY = 25  # it takes seconds a frame, so it solves a sample


def shot_seconds(rig: Rig, morphs: Morphs, poses: list[Pose], cores: int) -> float:
    """A frame, solved as Simulate solves them, with the start."""
    numba.set_num_threads(cores)
    return timed(finish, solve_each(in_process, rig, morphs, LIVING, poses, lambda *_: None))[1] / len(poses)


def compare_with_newton(rig: Rig, morphs: Morphs, poses: list[Pose]) -> None:
    fast, newton = Simulation(rig, morphs, LIVING), Simulation(rig, morphs, LIVING, Newton)
    truth, rows = Simulation(rig, morphs, replace(LIVING, tolerance=0.002), Newton), []
    solution = fast.solve(poses[0])
    newton.solve(poses[0], solution.u)
    for frame, pose in enumerate(poses[1:], 1):
        before, (solution, seconds) = solution, timed(fast.solve, pose)
        if frame % NEWTON_EVERY == 0:
            error = furthest(truth.solve(pose, solution.u).correction - solution.correction)
            rows.append([timed(newton.solve, pose, before.u)[1], seconds, error])
    slow, quick, errors = np.transpose(rows)
    print(f"{fast.solver.iterations / len(poses):.1f} iterations a frame; {errors.max():.3f} mm from the equilibrium")
    print(f"Newton: {slow.mean():.2f} s a frame, {slow.sum() / quick.sum():.0f} times the fast solver's")


def main() -> None:
    face, cores = shared_data.ict(), numba.get_num_threads()
    rigged(face, "DRAFT")  # compiles
    (rig, morphs), seconds = timed(rigged, face)
    print(f"Build and Precompute: {seconds:.1f} s for {rig.tet_count:,} tetrahedra")
    poses = performed(rig, shared_data.take("speech", face.key_names), LIVING, 0, FRAMES)
    Simulation(rig, morphs, LIVING).solve(poses[0])  # compiles
    shot = [*poses, *poses[::-1]] * (PASSES // 2)
    then, (alone, shared) = figures_at_release("speech"), (shot_seconds(rig, morphs, shot, own) for own in (1, cores))
    for label, seconds in ("one core", alone), ("all cores", shared):
        print(f"On {label}: {seconds:.4f} s a frame, {1 / seconds:.1f} a second", end="; ")
        print(f"at {COMMIT} {then[label]:.3f} s, {then[label] / seconds:.1f} times as long")
    print(f"Shared among workers at {COMMIT}: {then['shared']:.3f} s, {then['shared'] / shared:.1f} times as long")
    print(f"{cores} cores against one: {alone / shared:.2f} times")
    print(f"{len(poses)} frames alone, with the start: {shot_seconds(rig, morphs, poses, cores):.4f} s a frame")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB", flush=True)
    compare_with_newton(rig, morphs, poses)


if __name__ == "__main__":
    main()
