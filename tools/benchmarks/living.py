"""A frame of living tissue against one of the default rubber, on busy speech: with the head still, and nodding."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from muscle_rig.core.anatomy.rig import Rig
from muscle_rig.core.arrays import Floats
from muscle_rig.core.face.pose import Pose
from muscle_rig.core.face.upright import gravity_change
from muscle_rig.core.history.recalling import Gauges, Recall, Timing
from muscle_rig.core.physics.settings import PRESETS, Settings
from muscle_rig.core.physics.simulation import Simulation
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed

FRAMES, RATE = range(100, 300), 30
CASES = ("DEFAULT", 0), ("LIVING", 0), ("LIVING", 12)
NECK = np.array([0, 80.0, -90])


def head_at(frame: int, degrees: float) -> Floats:
    """It nods once a second and turns every other, as in lively talk."""
    angles = np.radians(degrees) * np.sin(2 * np.pi * frame / RATE * np.array([1, 0, 0.5]))
    turn = Rotation.from_rotvec(angles).as_matrix()
    return np.r_[np.c_[turn, NECK - turn @ NECK], [(0, 0, 0, 1)]]


def performed(rig: Rig, rows: Floats, settings: Settings, degrees: float, frames: range = FRAMES) -> list[Pose]:
    recall, poses = Recall(Gauges(rig), settings, Timing(1 / RATE, frames[0], frames[-1]), False), []
    for frame in frames:
        for own in recall.missing(frame) if recall.is_needed else ():
            recall.note(own, keyed_pose(rig, rows[own]), head_at(own, degrees))
        gravity = gravity_change(np.eye(4), head_at(frame, degrees), np.array([0, 0, -1])) if settings.gravity else None
        poses.append(replace(keyed_pose(rig, rows[frame]), gravity=gravity, history=recall.history(frame)))
    return poses


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    rows, runs = shared_data.take("speech", rig.survey.face.key_names), []
    for preset, degrees in CASES:
        poses, reading = timed(performed, rig, rows, PRESETS[preset], degrees)
        Simulation(rig, morphs, PRESETS[preset]).solve(poses[0])  # to compile
        simulation, starting = timed(Simulation, rig, morphs, PRESETS[preset])
        runs.append((simulation, poses, reading, starting + timed(simulation.solve, poses[0])[1]))
    # Frame by frame in turn, so that whatever else slows the machine slows all alike.
    solved = [[timed(simulation.solve, poses[frame]) for simulation, poses, *_ in runs] for frame in range(len(FRAMES))]
    seconds = [(run[2] + sum(time for _, time in own)) / len(FRAMES) for run, own in zip(runs, zip(*solved))]
    for (preset, degrees), run, each, own in zip(CASES, runs, seconds, zip(*solved)):
        print(
            f"{preset}, head turning by {degrees} degrees: {each:.3f} s a frame, {each / seconds[0]:.2f} times; "
            f"start {run[3]:.1f} s; {sum(solution.converged for solution, _ in own)} of {len(FRAMES)} settled"
        )


if __name__ == "__main__":
    main()
