"""Seconds for a frame of the problem that is shared with the peers."""

import json
import sys
from pathlib import Path

import numpy as np

from muscle_rig.core.physics.lbfgs import Lbfgs
from tools import shared_data
from tools.benchmarks.common_problem import common_problem, ours
from tools.benchmarks.peers import least_time

shared_data.DATA = Path(sys.argv[1])
problem = common_problem()
solve, seconds = ours(problem, Lbfgs), []
answer = solve(problem.nodes + problem.morphs[0], 100)
for step in np.diff(problem.morphs, axis=0):
    start = answer + step
    seconds.append(least_time(solve, start, answer := solve(start, 60), 1)[0])
print(json.dumps({"seconds": np.mean(seconds)}))
