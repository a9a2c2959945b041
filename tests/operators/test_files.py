"""Odd paths, files that the system refuses, and an install that cannot be written."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import muscle_rig
from held import ODD, held, irreplaceable, read_only
from muscle_rig.core.engine.staging import staged_files
from muscle_rig.core.errors import RigError
from muscle_rig.core.files import written_whole
from muscle_rig.core.footage.landmark_model import LandmarkModel
from operators.shots import PUCKER, VISIBLE, correction, ops, reopen, save, size, snapshot
from sample_scenes.videos import write_video

INSTALLED = """
import sys, bpy, addon_utils
repositories = bpy.context.preferences.extensions.repos
repositories.new(name="Studio", module="studio", custom_directory=sys.argv[1])
addon_utils.enable(name := "bl_ext.studio.muscle_rig", default_set=True)
worker = sys.modules[name].core.worker
list(worker.process.in_worker(worker.kernels.compile_groups, ("meshing",), waits=True))
print("Cached:", worker.kernels.is_cached("meshing"))
addon_utils.disable(name, default_set=True)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / ODD).mkdir()
    return tmp_path / ODD


@contextmanager
def naming(path, kind=RuntimeError):
    """The error names the file, the cause and the remedy."""
    with pytest.raises(kind, match=rf"{re.escape(path.name)}\".* cannot be (read|written): \w.*Close it if another"):
        yield


def test_a_cache_beside_an_odd_file_plays_and_a_held_frame_is_named(face, folder):
    face.muscle_rig.cache_folder = f"//{ODD} cache"
    save(folder / f"{ODD}.blend")
    ops.simulate_to_cache()
    ops.clear_frames()
    face, before = reopen(save(folder / f"{ODD}.blend")), snapshot()
    [frame] = (folder / f"{ODD} cache").glob(f"frame_{PUCKER:06}_*")
    for operator in ops.load_cache, ops.simulate_to_cache:
        with held(frame), naming(frame):
            operator()
    assert snapshot() == before
    ops.load_cache()
    assert size(correction(face, PUCKER)) > VISIBLE


def test_a_held_capture_file_is_named_and_then_read(plain, folder):
    (take := folder / f"{ODD}.csv").write_text("frame,jawOpen\n1,0.25\n2,0.25\n")
    with held(take), naming(take):
        ops.import_capture(filepath=str(take))
    ops.import_capture(filepath=str(take))
    assert plain.data.shape_keys.key_blocks["jawOpen"].value == 0.25


def test_a_held_video_or_model_is_not_called_damaged(plain, folder):
    video = write_video(folder / f"{ODD}.mp4", np.zeros((1, 32, 32, 3)), [0])
    (model := folder / f"{ODD}.task").touch()
    with held(video), naming(video):
        ops.capture_video(filepath=str(video), model_path=str(model))
    with held(model), naming(model, RigError):
        LandmarkModel(model)


def test_a_file_that_cannot_be_replaced_is_named_and_stays_whole(folder):
    (old := folder / "face.glb").write_bytes(b"old")
    with irreplaceable(old):
        with naming(old, RigError), written_whole(old) as file:
            file.write(b"new")
        with naming(old if sys.platform == "win32" else folder, RigError), staged_files(folder) as staged:
            for name in ("a.png", old.name):
                (staged / name).write_bytes(b"new")
    assert list(folder.iterdir()) == [old] and old.read_bytes() == b"old"


def test_a_read_only_install_compiles_into_the_users_folder(folder):
    package, user = Path(muscle_rig.__file__).parent, folder / "user"
    install = shutil.copytree(package, folder / "add-ons" / "muscle_rig", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(package.parent / "blender_manifest.toml", install)
    user.mkdir()
    environment = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "PYTHONPATH")}
    environment["BLENDER_USER_RESOURCES"] = str(user)
    command = [sys.executable, "-c", INSTALLED, install.parent]
    with read_only(install.parent):
        done = subprocess.run(command, env=environment, cwd=folder, capture_output=True)
    assert b"Cached: True" in done.stdout, done.stdout + done.stderr
    assert any(user.rglob("*.nbc")) and not any(install.rglob("*.nbc"))
