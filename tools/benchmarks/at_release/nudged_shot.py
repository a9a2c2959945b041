"""A shot of speech and a nudge of it. Run alone, it gives the seconds for Simulate after that, and for Shot Report."""

import json
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import muscle_rig
from sample_scenes.objects import animate
from tools import shared_data
from tools.benchmarks.common import add_face, timed

SHORT, PERIOD, APART = 132, 44, 4  # frames: of the shot, after which it repeats, and between two keyframes
NUDGED = "mouthSmile_L", "jawOpen"  # the jaw also shakes the frames after it


def act(face: Any, rows: np.ndarray, key_names: tuple[str, ...], length: int) -> None:
    """Straight from keyframe to keyframe, so that a nudge changes seven poses."""
    face.data.shape_keys.animation_data_clear()
    frames = range(1, length + APART, APART)
    animate(face, {frame: dict(zip(key_names, rows[100 + frame % PERIOD])) for frame in frames})
    for curve in face.data.shape_keys.animation_data.action.fcurves:
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    bpy.context.scene.frame_end = length


def nudge(face: Any, key: str, frame: int) -> None:
    curve = face.data.shape_keys.animation_data.action.fcurves.find(f'key_blocks["{key}"].value')
    curve.keyframe_points[frame // APART].co.y += 0.15
    curve.update()


def main() -> None:
    shared_data.DATA = Path(sys.argv[1])
    bpy.ops.wm.read_factory_settings(use_empty=True)
    muscle_rig.register()
    face = add_face(model := shared_data.ict())
    act(face, shared_data.take("speech", model.key_names), model.key_names, SHORT)
    bpy.ops.muscle_rig.build(quality="NORMAL")
    bpy.ops.muscle_rig.simulate()
    nudge(face, NUDGED[0], 1 + PERIOD)
    operators = {"Simulate after a nudge, s": "simulate", "Shot Report, s": "shot_report"}
    print(json.dumps({name: timed(getattr(bpy.ops.muscle_rig, operator))[1] for name, operator in operators.items()}))
    muscle_rig.unregister()


if __name__ == "__main__":
    main()
