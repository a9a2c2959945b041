"""The size of a stored pose, and Blender's update with the plain keys, a stored frame and Live."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

import muscle_rig
from muscle_rig.scene import frame_store, live_offsets
from muscle_rig.scene.rigged import load_rigged
from sample_scenes.objects import animate
from tools import shared_data
from tools.benchmarks.common import add_face, timed

FRAMES = range(1, 34)


def sizes() -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        paths = {compress: Path(folder, f"{compress}.blend") for compress in (False, True)}
        for compress, path in paths.items():
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=compress)
        return np.array([path.stat().st_size for path in paths.values()])


def milliseconds(work: Callable[[int], None]) -> float:
    return 1000 * float(np.median([timed(work, frame)[1] for frame in FRAMES]))


def together(frame: int) -> None:
    live_offsets.show(face, to_local(correction))
    scene.frame_set(frame)


def apart(frame: int) -> None:
    scene.frame_set(frame)
    live_offsets.show(face, to_local(correction))
    bpy.context.view_layer.update()


shared_data.DATA = Path(sys.argv[1])
bpy.ops.wm.read_factory_settings(use_empty=True)
muscle_rig.register()
head, scene = shared_data.ict(), bpy.context.scene
face, rows = add_face(head), shared_data.take("speech", head.key_names)[100:]
animate(face, {frame: dict(zip(head.key_names, weights)) for frame, weights in zip(FRAMES, rows)})
bpy.ops.muscle_rig.build()
bpy.ops.muscle_rig.precompute()
empty = sizes()
bpy.ops.muscle_rig.simulate(frame_start=FRAMES[0], frame_end=FRAMES[-1])
figures = dict(zip(("KB a pose, plain", "KB a pose, compressed"), (sizes() - empty) / len(FRAMES) / 1000))
bpy.app.handlers.frame_change_post.clear()
bpy.app.handlers.depsgraph_update_post.clear()
figures["ms a frame, stored"] = milliseconds(scene.frame_set)
bpy.ops.muscle_rig.clear_frames()
to_local, correction = frame_store.localiser(load_rigged(face)), np.ones((len(load_rigged(face).built.rig.moved), 3))
figures |= {"ms, Live shown with the pose": milliseconds(together), "ms, Live shown after it": milliseconds(apart)}
face.modifiers[0].show_viewport = False
print(json.dumps(figures | {"ms a frame, plain keys": milliseconds(scene.frame_set)}), flush=True)
os._exit(0)  # bpy can hang at exit
