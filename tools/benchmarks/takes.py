"""Whole takes at NORMAL: whether each frame converges, whether the correction pops, and cold against warm starts."""

import sys

import numpy as np

from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.simulation import Simulation
from tools import shared_data
from tools.benchmarks.common import furthest, keyed_pose, rigged

FACES = {"ict": shared_data.ict, "makehuman": shared_data.makehuman}
COLD_EVERY = 50


def play(name: str) -> None:
    rig, morphs = rigged(FACES[name]())  # type: ignore[operator]
    face, warm, cold = rig.survey.face, Simulation(rig, morphs, Settings()), Simulation(rig, morphs, Settings())
    moved_keys = face.keys_of(rig.moved)
    for take in shared_data.TAKES:
        rows = shared_data.take(take, face.key_names)
        unsettled, unresolved, steps, apart, last = [], [], [], 0.0, None
        for frame, weights in enumerate(rows):
            solution = warm.solve(pose := keyed_pose(rig, weights))
            unsettled += [frame] * (not solution.converged)
            unresolved += [frame] * (not solution.contact_resolved)
            if last:
                own = ((weights - rows[frame - 1]) @ moved_keys).reshape(-1, 3)
                steps.append((furthest(solution.correction - last.correction), furthest(own)))
            if frame % COLD_EVERY == 0:
                apart = max(apart, furthest(cold.solve(pose, 0 * solution.u).correction - solution.correction))
            last = solution
        changes, motions = np.transpose(steps)
        largest, oddest = changes.argmax(), (changes - motions).argmax()
        print(f"{name}, {take}: {len(rows)} frames; not converged {unsettled}; contact not resolved {unresolved}")
        for what, step in ("largest change of the correction", largest), ("largest beyond the pose's own", oddest):
            print(f"  {what}: {changes[step]:.2f} mm at frame {step + 1}, where the pose moves {motions[step]:.2f} mm")
        print(f"  played against cold, every {COLD_EVERY}th frame: {apart:.3f} mm", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or FACES:
        play(name)
