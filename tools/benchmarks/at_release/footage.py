"""Seconds for a frame of a simulated fit. It is given the sample face's file, the plate's folder and its length."""

import json
import shutil
import sys
from pathlib import Path

import bpy

from muscle_rig.core import sample_head
from sample_scenes import footage_fit
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools.benchmarks.common import timed

shutil.copy(sys.argv[2], sample_head.PATH)
footage_fit.FOLDER, footage_fit.LAST_FRAME = Path(sys.argv[3]), int(sys.argv[4])
with empty_scene_with_add_on():
    footage_fit.prepare()
    bpy.ops.muscle_rig.calibrate_plate()
    bpy.ops.muscle_rig.fit_plate(model="SIMULATION", frame_start=1, frame_end=1)  # compiles
    seconds = timed(lambda: bpy.ops.muscle_rig.fit_plate(model="SIMULATION"))[1]
print(json.dumps({"a frame": seconds / footage_fit.LAST_FRAME}))
