"""FFmpeg and LiteRT stay in workers. On Windows the second crashes Blender, and anywhere a bad video may."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

import heads
from held import ODD
from muscle_rig.scene.footage.plate import Plate
from muscle_rig.scene.session import session
from operators.shots import ops, snapshot
from sample_scenes.videos import read_video, write_video
from scene.footage.files import add_camera

CLIP = heads.DATA / "grid_clips" / "pwij3p.mpg"
MODEL = heads.DATA / "mediapipe_models" / "face_landmarker_v2_with_blendshapes.task"
pytestmark = pytest.mark.skipif(
    not (CLIP.exists() and MODEL.exists()), reason=f"The clip or the landmark model is absent from {heads.DATA}"
)
# In a process of its own, since tests write videos in theirs. It ends while the plate's worker is still there.
EVERY_USE = """
import sys, bpy, heads
from operators.shots import ops, reopen
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import add_keyed_object
from scene.footage.files import add_camera

shot, clip, model = sys.argv[1:]
with empty_scene_with_add_on():
    reopen(shot)
    ops.capture_video(filepath=clip, model_path=model)
    ops.refine_video(model_path=model, frame_start=2, frame_end=2)
    background = add_camera(bpy.context.scene, (360, 288))
    background.source, background.clip = "MOVIE_CLIP", bpy.data.movieclips.load(clip)
    ops.detect_curves(model_path=model, frame_start=1, frame_end=1)
    ops.show_overlay()
    head = heads.procedural_head()
    add_keyed_object("Target", head.neutral, head.triangles[1:].tolist(), {})
    ops.transfer(source="Face", only="jawOpen", model_path=model)
print("Loaded:", sorted({"av", "ai_edge_litert", "bpy"} & set(sys.modules)))
"""


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / f"{ODD}.mp4", read_video(CLIP)[55:61], np.arange(6) / 25)


def test_no_operator_loads_them_into_blender_and_odd_paths_reach_them(files, clip, tmp_path):
    shot, model = (shutil.copy(path, tmp_path / (ODD + path.suffix)) for path in (files / "simulated.blend", MODEL))
    tests = Path(heads.__file__).parent
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tests.parent, tests)))}
    done = subprocess.run([sys.executable, "-c", EVERY_USE, shot, clip, model], env=environment, capture_output=True)
    assert b"Loaded: ['bpy']" in done.stdout and done.returncode == 0, done.stdout + done.stderr
    assert b"Traceback" not in done.stderr


def kill_at(task, started, monkeypatch):
    monkeypatch.setattr(session, "on_progress", lambda progress: progress.task == task and started[0].kill())


def test_a_crash_in_a_capture_is_an_error_and_changes_nothing(plain, clip, started, monkeypatch):
    before = snapshot()
    kill_at("Looking for a face", started, monkeypatch)
    with pytest.raises(RuntimeError, match="worker process stopped"):
        ops.capture_video(filepath=str(clip), model_path=str(MODEL))
    assert snapshot() == before


def test_a_crash_in_detect_curves_is_an_error_and_keeps_no_curves(scene, clip, started, monkeypatch):
    background = add_camera(scene, (360, 288))
    background.source, background.clip = "MOVIE_CLIP", bpy.data.movieclips.load(str(clip))
    before = snapshot()
    kill_at("Finding the face in frame 2", started, monkeypatch)
    with pytest.raises(RuntimeError, match="worker process stopped"):
        ops.detect_curves(model_path=str(MODEL), frame_start=1, frame_end=6)
    assert snapshot() == before and not Plate(scene).roto().frames()
