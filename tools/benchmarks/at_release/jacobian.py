"""Seconds for a Jacobian and for a vector-Jacobian product, at one frame of speech."""

import json
import sys
from pathlib import Path

from muscle_rig.core.derivatives.models import Slopes
from muscle_rig.core.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import Settings
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed

shared_data.DATA = Path(sys.argv[1])
rig, morphs = rigged(shared_data.ict())
pose = keyed_pose(rig, shared_data.take("speech", rig.survey.face.key_names)[int(sys.argv[2])])
face, slopes = SimulatedFace(rig, morphs, Settings(tolerance=1e-3)), Slopes.of_keys(rig.survey.face)
face.at(pose).jacobian(Slopes(slopes.weights[:1], slopes.bones[:1]))  # compiles
product = timed(face.at(pose).gradient, rig.survey.face.neutral, slopes)[1]
print(json.dumps({"Jacobian": timed(face.at(pose).jacobian, slopes)[1], "Vector-Jacobian product": product}))
