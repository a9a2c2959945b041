"""Seconds for a frame of busy speech, on one core, on all, and shared among workers."""

import json
import sys
from pathlib import Path

import numba

from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from muscle_rig.core.simulation import Simulation
from muscle_rig.core.worker.sharing import solve_each
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed

shared_data.DATA = Path(sys.argv[1])
rig, morphs = rigged(shared_data.ict())
poses = [keyed_pose(rig, weights) for weights in shared_data.take("speech", rig.survey.face.key_names)[:200]]
simulation, shot = Simulation(rig, morphs, Settings()), [*poses, *poses[::-1]]
simulation.solve(poses[0])  # compiles
figures = {"shared": timed(finish, solve_each(None, rig, morphs, Settings(), shot, lambda *_: None))[1] / len(shot)}
for name, threads in ("all cores", numba.get_num_threads()), ("one core", 1):
    numba.set_num_threads(threads)
    simulation.solve(poses[0])
    figures[name] = sum(timed(simulation.solve, pose)[1] for pose in poses) / len(poses)
print(json.dumps(figures))
