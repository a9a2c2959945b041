"""The files of a farm job. test_command_line.py runs the OpenJD job."""

import json
import shutil
import subprocess
from pathlib import Path

import bpy
import pytest

from muscle_rig.ui.command_line.program import main
from operators.shots import POSES, PUCKER, VISIBLE, correction, ops, override, reopen, save, size

NAME = "--Face é '\" $(a) `b`"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="there is no node")


@pytest.fixture
def shot(face, tmp_path):
    ops.clear_frames()
    face.name = NAME
    return save(tmp_path / "shot 'ü' 雪.blend")


def job_folder(shot, number):
    return shot.parent / "muscle_rig_cache" / "jobs" / f"{shot.stem}_{number}"


def loaded(path):
    return json.loads(path.read_text("utf-8"))


def compiled(folder):
    command = [shutil.which("node"), Path(__file__).with_name("flamenco_stand_in.js"), "muscle_rig.js", "job.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)


def work(task):
    """As `blender -b BLEND --command muscle_rig ...` would."""
    [command] = task["commands"]
    given = command["parameters"]
    assert (task["type"], command["name"], given["exe"]) == ("blender", "blender-render", "{blender}")
    assert given["argsBefore"] == [] and given["args"][:2] == ["--command", "muscle_rig"]
    bpy.ops.wm.open_mainfile(filepath=given["blendfile"])
    assert main(given["args"][2:]) == 0


def test_a_second_job_leaves_the_first_one_its_files_and_its_output(shot):
    ops.write_farm_job(frame_end=2)
    first = {path: path.read_bytes() for path in job_folder(shot, 1).iterdir()}
    ops.write_farm_job(frame_start=3)
    assert first == {path: path.read_bytes() for path in job_folder(shot, 1).iterdir()}
    one, two = (loaded(job_folder(shot, number) / "parameters.json") for number in (1, 2))
    assert (one["Frames"], two["Frames"]) == ("1-2", "3-4") and one["Output"] != two["Output"]
    # Scripts find the job that they have just written, and its output, where the first release put them.
    assert loaded(Path(two["Cache"], "parameters.json")) == two | {"Output": one["Output"]}
    ops.write_farm_job(frame_end=2)
    assert not job_folder(shot, 3).exists()


def test_the_bundle_gives_deadline_cloud_its_values_and_the_linked_files(character_files, scene, tmp_path):
    override(character_files / "asset.blend")
    shot = save(tmp_path / "shot.blend")
    ops.write_farm_job(characters="ALL")
    folder = job_folder(shot, 1)
    definitions = {own["name"]: own for own in loaded(folder / "template.json")["parameterDefinitions"]}
    values = {own["name"]: own["value"] for own in loaded(folder / "parameter_values.json")["parameterValues"]}
    assert {name for name, own in definitions.items() if "default" not in own} <= values.keys() <= definitions.keys()
    assert (values["Object"], values["Characters"], definitions["Program"]["type"]) == ("", "all", "PATH")
    inputs = loaded(folder / "asset_references.json")["assetReferences"]["inputs"]
    assert inputs == {"filenames": [str(character_files / "asset.blend")]}


def test_a_cache_folder_that_cannot_hold_the_job_is_named(shot):
    (shot.parent / "jobs").touch()
    for folder in shot, shot.parent:
        with pytest.raises(RuntimeError, match="cannot be written"):
            ops.write_farm_job(folder=str(folder))


@needs_node
def test_the_flamenco_job_equals_a_single_run(files, shot, capfd):
    assert main(["farm-job", str(shot), "--farm", "flamenco", "--chunk-size", "3"]) == 0
    job, found = loaded(job_folder(shot, 1) / "job.json"), compiled(job_folder(shot, 1))
    assert job["type"] == "muscle-rig" and job["settings"].keys() == {own["key"] for own in found["type"]["settings"]}
    *chunks, gather = found["tasks"]
    assert gather["after"] == [chunk["name"] for chunk in chunks] == ["simulate-1-3", "simulate-4-4"]
    for task in found["tasks"]:
        work(task)
    assert "frames 1-4; already there: 4" in capfd.readouterr().out

    face = reopen(job["settings"]["output"], NAME)
    farmed = [correction(face, frame) for frame in POSES]
    face = reopen(files / "simulated.blend")
    assert size(farmed[PUCKER - 1]) > VISIBLE
    assert max(size(correction(face, frame) - offsets) for frame, offsets in zip(POSES, farmed)) < 0.1


@needs_node
def test_flamenco_takes_negative_frames_and_refuses_what_it_would_misread(shot):
    ops.write_farm_job(farm="FLAMENCO", frame_start=-3, frame_end=0, chunk_size=2)
    job = loaded(path := job_folder(shot, 1) / "job.json")
    assert compiled(path.parent)["tasks"][-1]["after"] == ["simulate--3--2", "simulate--1-0"]
    for key, value, message in ("frames", "1,5", "not a range"), ("chunk_size", 0, "1 or"), ("object", "{a}", "Rename"):
        path.write_text(json.dumps(job | {"settings": job["settings"] | {key: value}}))
        with pytest.raises(ValueError, match=message):
            compiled(path.parent)
    bpy.context.object.name = "{jobs}"
    with pytest.raises(RuntimeError, match="for a variable"):
        ops.write_farm_job(farm="FLAMENCO")
    assert not job_folder(shot, 2).exists()


def test_all_characters_through_a_cache_equal_simulate_shot(files, shot):
    with bpy.data.libraries.load(str(files / "simulated.blend")) as (_, wanted):
        wanted.objects = ["Face"]
    bpy.context.scene.collection.objects.link(other := wanted.objects[0])
    other.rotation_euler.z, other.location.y = 3.14159, 2 * min(vertex.co.y for vertex in other.data.vertices) + 0.004
    apart = correction(other, PUCKER)
    save(shot)
    results = []
    for command in ["simulate"], ["simulate", "--cache", str(shot.parent)], ["load-cache", "--cache", str(shot.parent)]:
        output = shot.with_name("out.blend")
        assert main([*command, str(shot), "--characters=all", f"--frames={PUCKER}", f"--output={output}"]) == 0
        results.append([correction(reopen(output, name), PUCKER) for name in ("Face", NAME)])
    assert size(results[0][0] - apart) > 0.5  # their noses meet
    assert max(size(own - first) for result in results[1:] for own, first in zip(result, results[0])) < 0.1
    assert main(["simulate", str(shot), "--characters=all", "--object=Face", f"--output={output}"]) == 2
