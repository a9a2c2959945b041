"""In a Blender that has the zip installed: build and simulate the sample face, and look for all else that it holds."""

import os
from collections.abc import Generator
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import addon_utils
import numpy as np
from worker_job import library_files  # type: ignore[import-not-found]

PACKAGE, HOME = "bl_ext.user_default.muscle_rig", Path(os.environ["BLENDER_USER_RESOURCES"])
LIBRARIES = "ai_edge_litert.interpreter", "av", "cvxopt.cholmod", "numba", "psutil", "scipy", "threadpoolctl"


def shown(face: bpy.types.Object) -> np.ndarray:
    return np.array([vertex.co for vertex in face.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices])


def finished(steps: Generator[Any, None, Any]) -> Any:
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value


def check_main_job() -> None:
    bpy.ops.muscle_rig.add_sample_face()
    face, scene = bpy.context.object, bpy.context.scene
    key = face.data.shape_keys.key_blocks["mouthPucker"]
    for frame, value in (1, 0), (3, 1):
        key.value = value
        key.keyframe_insert("value", frame=frame)
    scene.frame_set(3)
    plain = shown(face)
    bpy.ops.muscle_rig.run_all(quality="DRAFT", frame_start=1, frame_end=3)
    scene.frame_set(3)
    correction = 1000 * np.linalg.norm(shown(face) - plain, axis=1).max()
    print(f"The pucker is corrected by up to {correction:.2f} mm.")
    assert 0.1 < correction < 10


def check_worker() -> None:
    in_worker = import_module(f"{PACKAGE}.core.worker.process").in_worker
    for name, file in zip(LIBRARIES, finished(in_worker(library_files, [*LIBRARIES], waits=True)), strict=True):
        assert Path(file).is_relative_to(HOME), f"The worker's {name} is {file}, and not the zip's."


def check_papers() -> None:
    folder = HOME / "extensions" / "user_default" / "muscle_rig"
    file_of = import_module(f"{PACKAGE}.operators.manual.open_manual").file_of
    assert file_of("") == folder / "manual" / "index.html" and bpy.ops.muscle_rig.open_manual() == {"FINISHED"}
    assert any((folder / "manual" / "images").iterdir())
    index = (folder / "licences" / "index.html").read_text("utf-8")
    for name in (wheel.name.partition("-")[0] for wheel in (folder / "wheels").iterdir()):
        assert name in index and any((folder / "licences" / name).iterdir()), f"{name} has no licence."


bpy.ops.preferences.addon_enable(module=PACKAGE)  # the bpy module reads no preferences
try:
    check_main_job()
    check_worker()
    check_papers()
finally:
    addon_utils.disable(PACKAGE)  # the bpy module does not exit cleanly with an extension enabled
