"""Seconds for a simulated fit to a scan by index, with the start of the solver."""

import json
import sys
from pathlib import Path

import numpy as np

from muscle_rig.core.derivatives.models import Slopes
from muscle_rig.core.derivatives.simulated import SimulatedFace
from muscle_rig.core.fitting.scans.fitter import Fitter, Options
from muscle_rig.core.fitting.scans.scan import Scan
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from tools import shared_data
from tools.benchmarks.common import key_puppet, keyed_pose, rigged, timed
from tools.benchmarks.scans import NOISE, POSE

shared_data.DATA = Path(sys.argv[1])
rig, morphs = rigged(shared_data.ict())
survey, slopes = rig.survey, Slopes.of_keys(rig.survey.face)
truth = np.array([POSE.get(name, 0.0) for name in survey.face.key_names])
posed = SimulatedFace(rig, morphs, Settings()).at(keyed_pose(rig, truth))
posed.jacobian(Slopes(slopes.weights[:1], slopes.bones[:1]))  # compiles
scan = Scan("", np.random.default_rng(0).normal(posed.positions[survey.welded], NOISE), survey.face.triangles[:0])


def fit() -> None:
    fitter = Fitter(survey, SimulatedFace(rig, morphs, Settings()), Options(), scan, 1, lambda *_: None)
    finish(fitter.fit(scan, key_puppet(rig), np.eye(4)))


print(json.dumps({"By index": timed(fit)[1]}))
