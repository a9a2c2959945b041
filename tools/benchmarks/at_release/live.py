"""Live in a script: seconds to the first corrected face, and for a frame of busy speech."""

import json
import sys
from pathlib import Path

import bpy

import muscle_rig
from tools import shared_data
from tools.benchmarks.common import add_face, timed

shared_data.DATA = Path(sys.argv[1])
bpy.ops.wm.read_factory_settings(use_empty=True)
muscle_rig.register()
face, scene = add_face(shared_data.ict()), bpy.context.scene
scene.render.fps = 60
bpy.ops.muscle_rig.build()
bpy.ops.muscle_rig.precompute()
bpy.ops.muscle_rig.import_capture(filepath=str(shared_data.DATA / "livelink_csv" / shared_data.TAKES["speech"]))
for _ in range(2):  # the first compiles
    face.muscle_rig.live = False
    scene.frame_set(99)
    face.muscle_rig.live = True
    start = timed(scene.frame_set, 100)[1]
frame = sum(timed(scene.frame_set, frame)[1] for frame in range(101, 141)) / 40
muscle_rig.unregister()
print(json.dumps({"start": start, "frame": frame}))
