"""The ICT face at NORMAL plays a take: the fast solver, with and without contact, against Newton's method."""

import resource
from dataclasses import replace

import numpy as np

from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.physics.solvers.newton import Newton
from tools import shared_data
from tools.benchmarks.common import furthest, keyed_pose, rigged, timed

FRAMES = 200
NEWTON_EVERY = 25  # it takes seconds a frame, so it solves a sample, each from the equilibrium of the frame before


def main() -> None:
    face = shared_data.ict()
    rigged(face, "DRAFT")  # compiles
    (rig, morphs), seconds = timed(rigged, face)
    print(f"Build and Precompute: {seconds:.1f} s for {rig.tet_count:,} tetrahedra")
    poses = [keyed_pose(rig, weights) for weights in shared_data.take("speech", face.key_names)[: FRAMES + 1]]
    fast, bare = (Simulation(rig, morphs, Settings(contact=contact)) for contact in (True, False))
    solutions, times = {0: fast.solve(poses[0])}, np.zeros((FRAMES + 1, 2))
    bare.solve(poses[0])
    for frame in range(1, FRAMES + 1):
        solution, times[frame, 0] = timed(fast.solve, poses[frame])
        times[frame, 1] = timed(bare.solve, poses[frame])[1]
        if frame % NEWTON_EVERY in (0, NEWTON_EVERY - 1):
            solutions[frame] = solution
    with_contact, without = times[1:].mean(axis=0)
    print(f"Fast: {with_contact:.3f} s a frame; {without:.3f} s without contact ({with_contact / without:.2f} times)")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")

    newton, truth = (Simulation(rig, morphs, replace(Settings(), tolerance=mm), Newton) for mm in (0.05, 0.002))
    newton.solve(poses[0], solutions[0].u)
    sampled, rows = range(NEWTON_EVERY, FRAMES + 1, NEWTON_EVERY), []
    for frame in sampled:
        solution, seconds = timed(newton.solve, poses[frame], solutions[frame - 1].u)
        converged = truth.solve(poses[frame], solution.u).correction
        rows.append([seconds, *(furthest(own.correction - converged) for own in (solution, solutions[frame]))])
    seconds, errors = np.mean(rows, axis=0)[0], np.max(rows, axis=0)[1:]
    print(f"Newton: {seconds:.2f} s a frame, {seconds / times[sampled, 0].mean():.0f} times the fast solver's on those")
    print(f"Furthest from the converged skin: Newton {errors[0]:.3f} mm, fast {errors[1]:.3f} mm")


if __name__ == "__main__":
    main()
