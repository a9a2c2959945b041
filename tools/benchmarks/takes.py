"""Whole takes at NORMAL under LIVING: whether each frame converges or pops, and played frames against cold ones."""

import sys

import numpy as np

from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.physics.simulation import Simulation
from tools import shared_data
from tools.benchmarks.common import furthest, keyed_pose, rigged

FACES = {"ict": shared_data.ict, "makehuman": shared_data.makehuman}
COLD_EVERY = 20


def play(name: str) -> None:
    rig, morphs = rigged(FACES[name]())  # type: ignore[operator]
    face, (warm, cold) = rig.survey.face, (Simulation(rig, morphs, PRESETS["LIVING"]) for _ in range(2))
    moved_keys = face.keys_of(rig.moved)
    for take in shared_data.TAKES:
        rows = shared_data.take(take, face.key_names)
        unsettled, unresolved, steps, apart, last = [], [], [], [], None
        for frame, weights in enumerate(rows):
            solution = warm.solve(pose := keyed_pose(rig, weights))
            unsettled += [frame] * (not solution.converged)
            unresolved += [frame] * (not solution.contact_resolved)
            if last:
                own = ((weights - rows[frame - 1]) @ moved_keys).reshape(-1, 3)
                steps.append((furthest(solution.correction - last.correction), furthest(own)))
            if frame % COLD_EVERY == 0:
                offsets = cold.solve(pose, 0 * solution.u).correction - solution.correction
                apart.append((furthest(offsets), furthest(offsets[~rig.survey.lining[rig.moved]])))
            last = solution
        changes, motions = np.transpose(steps)
        largest, oddest = changes.argmax(), (changes - motions).argmax()
        print(f"{name}, {take}: {len(rows)} frames; not converged {unsettled}; contact not resolved {unresolved}")
        for what, step in ("largest change of the correction", largest), ("largest beyond the pose's own", oddest):
            print(f"  {what}: {changes[step]:.2f} mm at frame {step + 1}, where the pose moves {motions[step]:.2f} mm")
        for where, own in zip(("anywhere", "on the visible skin"), np.transpose(apart)):
            beyond = f"{np.sum(own > warm.model.settings.tolerance)} of {len(own)} beyond the tolerance"
            print(f"  played against cold, {where}: median {np.median(own):.3f} mm, most {own.max():.3f}; {beyond}")


if __name__ == "__main__":
    for name in sys.argv[1:] or FACES:
        play(name)
