"""The command line, and the farm job that runs it."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import bpy
import pytest

import heads
from characters import drive, keys_of
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.ui.command_line.program import main
from operators.shots import POSES, PUCKER, VISIBLE, correction, keyframe, ops, reopen, save, size

AWKWARD = "shot 'ü' \"雪\" $HOME; {{Param.Cache}}" if os.name == "posix" else "shot 'ü' 雪"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.fixture
def shot(face, tmp_path):
    """A built face with no frames, under awkward names."""
    (tmp_path / AWKWARD).mkdir()
    ops.clear_frames()
    face.name = "--Face é"
    return save(tmp_path / AWKWARD / f"{AWKWARD}.blend")


@pytest.fixture
def run(capfd):
    def run(*arguments):
        capfd.readouterr()
        return main([str(argument) for argument in arguments]), "".join(capfd.readouterr())

    return run


def test_the_farm_job_equals_a_single_run(files, shot, run):
    cache = shot.parent / "the cache é"
    assert run("farm-job", shot, "--cache", cache, "--chunk-size", 2)[0] == 0
    parameters = cache / "parameters.json"
    command = [sys.executable, "-m", "openjd", "run", cache / "template.json", "-p", f"file://{parameters}"]
    job = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=900)
    assert job.returncode == 0, job.stdout + job.stderr
    for line in ("frames 1-2; already there: 0", "frames 3-4; already there: 0", "frames 1-4; already there: 4"):
        assert line in job.stdout
    assert "openjd_progress" in job.stdout

    face = reopen(json.loads(parameters.read_text())["Output"], "--Face é")
    farmed = [correction(face, frame) for frame in POSES]
    face = reopen(files / "simulated.blend")
    assert size(farmed[PUCKER - 1]) > VISIBLE
    assert max(size(correction(face, frame) - offsets) for frame, offsets in zip(POSES, farmed)) < 0.1


def test_a_killed_worker_costs_no_finished_frame(shot, run):
    cache, output = shot.parent / "cache", shot.with_name("out.blend")
    keyframe(bpy.context.object, "jawOpen", 2000, 1.0)
    save(shot)
    command = [sys.executable, "-m", "muscle_rig", "simulate", shot, "--cache", cache, "--frames", "1-500"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as worker:
        while not any(cache.glob("frame_000002_*")) and worker.poll() is None:
            time.sleep(0.01)
        worker.kill()
    finished = next(count for count in range(501) if not any(cache.glob(f"frame_{count + 1:06}_*")))  # in a row
    assert worker.returncode and finished >= 2

    options = "--cache", cache, "--frames", f"1-{finished + 2}", "--output", output
    code, text = run("load-cache", shot, *options)
    assert code == 3 and f"Frames {finished + 1}-{finished + 2} are not simulated" in text
    code, text = run("simulate", shot, *options)
    assert code == 0 and f"already there: {finished};" in text


def test_a_take_is_imported_simulated_and_written_out(shot, run):
    take, table = shot.with_name("take é.csv"), shot.with_name("muscles.csv")
    take.write_text("frame,mouthPucker\n0,0\n1,40\n")
    options = "--set", "capture.percent=on", "--set", "frame_start=7", "--gain", "MouthPucker=2"
    assert run("import-capture", shot, "--file", take, *options, "--output", shot)[0] == 0
    assert run("simulate", shot, "--frames", 8, "--set", 'muscles["risorius.L"].strength=2', "--output", shot)[0] == 0
    assert run("activations", shot, "--frames", "-1-8", "--file", table)[0] == 0
    face = reopen(shot, "--Face é")
    assert size(correction(face, 8)) > VISIBLE and keys_of(face)["mouthPucker"].value == pytest.approx(0.8)
    assert face.muscle_rig.muscles["risorius.L"].strength == 2
    assert len(table.read_text().splitlines()) == 11


def test_a_frame_that_does_not_settle_shows_in_the_exit_code_even_from_the_cache(shot, run, monkeypatch):
    solve, options = Simulation.solve, ("--cache", shot.parent, "--frames", PUCKER)
    monkeypatch.setattr(Simulation, "solve", lambda *arguments: replace(solve(*arguments), converged=False))
    assert run("simulate", shot, *options, "--allow-unsettled")[0] == 0
    monkeypatch.undo()
    code, text = run("simulate", shot, *options)
    assert code == 3 and "Frames 2 did not settle" in text


def test_exit_codes_and_messages(files, shot, run):
    output = shot.with_name("out.blend")
    saving = "--output", output
    for arguments, code, message in (
        (["--help"], 0, "exit codes"),
        (["bake", "--help"], 0, "CORRECTIVES"),
        (["simulate", shot], 2, "give --output"),
        (["simulate", shot, "--frames", "9-3", *saving], 2, "not a range of frames"),
        (["simulate", shot.with_name("absent.blend"), *saving], 1, "absent.blend"),
        (["simulate", shot, "--output", shot.parent / "absent" / "out.blend"], 1, "cannot be saved"),
        (["simulate", shot, "--object", "Nobody", *saving], 1, 'no object "Nobody"'),
        (["simulate", shot, "--set", "tolerance=50", *saving], 1, "must be between"),
        (["simulate", shot, "--set", "typo=1", *saving], 1, "neither an argument"),
        (["simulate", shot, "--cache", shot], 1, "cannot be read"),
        (["simulate", files / "plain.blend", *saving], 1, 'muscle_rig: "Face" has no rig yet'),
        (["load-cache", shot, *saving], 1, "not in the cache"),
        (["fit-scan", shot, "--target", "Nobody", *saving], 1, 'no object "Nobody"'),
        (["fit-plate", shot, *saving], 1, "camera"),
    ):
        found, text = run(*arguments)
        assert (found, message in text, "Traceback" in text) == (code, True, False), (arguments, text)
    assert not output.exists()


def test_an_unclear_face_and_a_driver_that_cannot_run_are_refused(plain, tmp_path, run):
    drive(keys_of(heads.add_object(heads.procedural_head(), "Other"))["jawOpen"], "value", "len(bpy.data.scenes)")
    shot = save(tmp_path / "two.blend")
    assert "Say with --object" in run("build", shot, "--output", shot)[1]
    assert "needs Python" in run("simulate", shot, "--object", "Other", "--output", shot)[1]
    assert "no rig yet" in run("simulate", shot, "--object", "Other", "--scripts", "on", "--output", shot)[1]
