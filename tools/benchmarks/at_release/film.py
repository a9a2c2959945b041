"""Seconds for a frame at FILM, and the memory's peak."""

import json
import resource
import sys
from pathlib import Path

from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.simulation import Simulation
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed
from tools.benchmarks.film import FRAMES, large_face

shared_data.DATA = Path(sys.argv[1])
rig, morphs = rigged(large_face(), "FILM")
simulation, rows = Simulation(rig, morphs, Settings()), shared_data.take("speech", rig.survey.face.key_names)[FRAMES]
seconds = [timed(simulation.solve, keyed_pose(rig, weights))[1] for weights in rows][1:]
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
print(json.dumps({"seconds": sum(seconds) / len(seconds), "GB": peak}))
