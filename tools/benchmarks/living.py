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
NECK = np.array([0, 80.0, -90])


def head_at(frame: int, degrees: float) -> Floats:
    """It nods once a second and turns every other, as in lively talk."""
    angles = np.radians(degrees) * np.sin(2 * np.pi * frame / RATE * np.array([1, 0, 0.5]))
    turn = Rotation.from_rotvec(angles).as_matrix()
    return np.r_[np.c_[turn, NECK - turn @ NECK], [(0, 0, 0, 1)]]


def performed(rig: Rig, rows: Floats, settings: Settings, degrees: float) -> list[Pose]:
    recall, poses = Recall(Gauges(rig), settings, Timing(1 / RATE, FRAMES[0], FRAMES[-1]), False), []
    for frame in FRAMES:
        for own in recall.missing(frame) if recall.is_needed else ():
            recall.note(own, keyed_pose(rig, rows[own]), head_at(own, degrees))
        gravity = gravity_change(np.eye(4), head_at(frame, degrees), np.array([0, 0, -1])) if settings.gravity else None
        poses.append(replace(keyed_pose(rig, rows[frame]), gravity=gravity, history=recall.history(frame)))
    return poses


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    rows, default = shared_data.take("speech", rig.survey.face.key_names), 0.0
    for preset, degrees in ("DEFAULT", 0), ("LIVING", 0), ("LIVING", 12):
        poses, reading = timed(performed, rig, rows, PRESETS[preset], degrees)
        Simulation(rig, morphs, PRESETS[preset]).solve(poses[0])  # to compile
        simulation, starting = timed(Simulation, rig, morphs, PRESETS[preset])
        starting += timed(simulation.solve, poses[0])[1]
        settled, solving = timed(sum, (simulation.solve(pose).converged for pose in poses))
        seconds = (reading + solving) / len(poses)
        default = default or seconds
        print(
            f"{preset}, head turning by {degrees} degrees: {seconds:.3f} s a frame, {seconds / default:.2f} times; "
            f"history {reading / len(poses):.4f} s; start {starting:.1f} s; {settled} of {len(poses)} settled"
        )


if __name__ == "__main__":
    main()
