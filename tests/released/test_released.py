"""The two promises: what a release saved goes on opening, and what it offered to scripts stays."""

import json
import shutil
import tomllib
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import get_args

import bpy
import numpy as np
import pytest

from characters import keys_of
from muscle_rig.core import packing, physics
from muscle_rig.core.cache.formats import CACHED_FRAME, FRAMES
from muscle_rig.core.formats import RELEASE
from muscle_rig.core.physics.settings import Settings
from muscle_rig.scene.blender import storage
from muscle_rig.scene.data.footage_formats import ON_CAMERA
from muscle_rig.scene.data.rig_formats import MORPHS, RIG
from muscle_rig.scene.footage.records import load_errors
from muscle_rig.scene.playback import conditions
from operators.shots import EXACT, POSES, PUCKER, evaluated, ops, reopen, save, size, solved_count, stale_frames
from released import names
from released.make import wrinkled

HERE = Path(__file__).parent
VERSIONS = sorted(path.name for path in HERE.glob("version_*"))
PACKED = (RIG, MORPHS, FRAMES, CACHED_FRAME, *ON_CAMERA.values())


@pytest.fixture(params=VERSIONS)
def folder(request, scene, tmp_path):
    return shutil.copytree(HERE / request.param, tmp_path / "shot")


@pytest.fixture
def skin(folder):
    return reopen(folder / "shot.blend", "skin")


def change(skin, folder):
    """The furthest that any frame is from what the release showed."""
    distances = []
    for frame, saved in zip(POSES, np.load(folder / "shown.npz")["skin"], strict=True):
        bpy.context.scene.frame_set(frame)
        distances.append(size(evaluated(skin) - saved))
    return max(distances)


def test_a_script_can_append_the_face(folder, capfd):
    with bpy.data.libraries.load(str(folder / "shot.blend")) as (saved, loaded):
        loaded.objects = saved.objects
    for obj in loaded.objects:
        bpy.context.scene.collection.objects.link(obj)
    assert change(bpy.data.objects["skin"], folder) < 0.05 and "Traceback" not in "".join(capfd.readouterr())


def test_the_bake_the_frames_and_the_cache_play_as_they_were_saved(skin, folder, capfd):
    assert change(skin, folder) < 0.05 and not skin.modifiers[0].show_render
    ops.show_bake(show=False)
    assert change(skin, folder) < EXACT
    assert stale_frames(skin) == [] and solved_count(capfd) == 0
    ops.clear_frames()
    assert change(skin, folder) > 1
    ops.load_cache(folder=str(folder / "cache"))
    assert change(reopen(save(folder / "again.blend"), "skin"), folder) < EXACT


def test_the_rig_and_its_settings_give_the_same_result_again(skin, folder):
    ops.clear_frames()
    ops.simulate()
    assert change(skin, folder) < 0.1
    assert len(skin.muscle_rig.muscles) == 59 and len(skin.muscle_rig.report) == 1


@pytest.mark.parametrize("folder", VERSIONS[3:], indirect=True)
def test_the_wrinkles_stay_as_they_were_drawn(skin, folder):
    ops.show_bake(show=False)
    ops.simulate()
    saved = np.load(folder / "shown.npz")["wrinkled"]
    assert size(wrinkled(skin) - saved) < 0.01
    skin.muscle_rig.wrinkles = 0
    assert size(wrinkled(skin) - saved) > 0.2


def test_the_plate_is_fitted_without_calibrating_again(skin, folder):
    assert list(load_errors(bpy.context.scene.camera.data)) == [1]
    for _ in range(2):
        ops.fit_plate(model="BLENDSHAPES", frame_start=1, frame_end=1)
        ops.import_curves(filepath=str(folder / "curves.json"))
    bpy.context.scene.frame_set(1)
    assert max(keys_of(skin)[name].value for name in ("jawOpen", "mouthPucker", "mouthSmileLeft")) < 0.1


def test_the_points_and_the_template_are_read_and_written_back_whole(skin, folder):
    ops.load_feature_points(filepath=str(folder / "feature_points.json"))
    ops.save_feature_points(filepath=str(folder / "points.json"))
    ops.save_template(filepath=str(folder / "stored.json"))
    for old, new, content in (("feature_points", "points", "feature_points"), ("muscles", "stored", "muscles")):
        old, new = (json.loads((folder / f"{name}.json").read_text())[content] for name in (old, new))
        assert old == new


def test_other_physics_keeps_old_frames_playing_until_they_are_simulated(skin, folder, capfd, monkeypatch):
    monkeypatch.setattr(physics, "PHYSICS_VERSION", physics.PHYSICS_VERSION + 1)
    ops.show_bake(show=False)
    assert change(skin, folder) < EXACT and stale_frames(skin) == []
    assert [solved_count(capfd, frame_start=PUCKER, frame_end=PUCKER) for _ in range(2)] == [1, 0]
    assert change(skin, folder) < 0.1 and stale_frames(skin) == []

    ops.clear_frames()
    ops.load_cache(folder=str(folder / "cache"))
    assert change(skin, folder) < EXACT
    ops.simulate_to_cache(folder=str(folder / "cache"))
    assert "poses solved: 4" in capfd.readouterr().out and len(list((folder / "cache").iterdir())) == 8


def contents():
    """Of all that the add-on stored."""
    meshes = {m.name: (m.get("content_id"), m.get("format_version"), len(m.vertices)) for m in bpy.data.meshes}
    return meshes, {group.name: len(group.nodes) for group in bpy.data.node_groups}


@pytest.mark.parametrize("folder", VERSIONS[-1:], indirect=True)
@pytest.mark.parametrize("name", ["stored_rig", "stored_morphs", "frame_store", "wrinkles", *ON_CAMERA])
def test_what_a_newer_release_saved_is_refused_by_name_and_saved_again_whole(skin, folder, name):
    ops.show_bake(show=False)
    on_camera = name in ON_CAMERA
    stored = bpy.context.scene.camera.data[name] if on_camera else getattr(skin.muscle_rig, name)
    stored = skin.modifiers[-1].node_group if name == "wrinkles" else stored
    stored["format_version"], stored["release"], skin.muscle_rig.muscles[0]["unknown"] = 99, "7.1", 0.5
    before = contents()
    for _ in range(2):
        skin = reopen(save(folder / "newer.blend"), "skin")
        for operator in (ops.calibrate_plate, ops.clear_curves) if on_camera else (ops.build, ops.simulate, ops.remove):
            with pytest.raises(RuntimeError, match=r'newer Muscle Rig \(7\.1\) saved the .+ in "\w+", in format 99'):
                operator()
        assert change(skin, folder) < EXACT
    assert contents() == before and skin.muscle_rig.muscles[0]["unknown"] == 0.5


def records(hint):
    if isinstance(hint, packing.Record):
        yield hint
    else:
        assert not is_dataclass(hint), f"{hint} is stored by whatever fields it has"
    for inner in hint.hints.values() if isinstance(hint, packing.Record) else get_args(hint):
        yield from records(inner)


@pytest.mark.parametrize("format", PACKED, ids=lambda format: format.name)
def test_no_field_is_left_out_of_its_format_by_mistake(format):
    for record in records(format.layout):
        stored = (
            [field.name for field in fields(record.kind) if field.metadata.get("stored", True)]
            if is_dataclass(record.kind)
            else record.kind._fields
        )
        assert list(record.hints) == list(stored), record.kind


def test_a_new_setting_makes_no_frame_stale_until_it_is_used():
    @dataclass(frozen=True)
    class Later(Settings):
        mood: float = 0.0

    later = packing.OpenRecord(Later, **conditions._SETTINGS.hints)
    today = packing.fingerprint(Settings(), conditions._SETTINGS)
    assert packing.fingerprint(Later(), later) == today != packing.fingerprint(Later(mood=1), later)


@pytest.mark.parametrize("folder", VERSIONS[-1:], indirect=True)
def test_the_newest_files_here_are_of_todays_formats(folder):
    with bpy.data.libraries.load(str(folder / "shot.blend")) as (saved, loaded):
        loaded.meshes = saved.meshes
    for format in set(PACKED) - {CACHED_FRAME}:
        assert {storage.version(mesh) for mesh in loaded.meshes if f"Rig {format.name}" in mesh.name} == {
            format.version
        }
    with np.load(next((folder / "cache").iterdir())) as cached:
        assert packing.outline_of(cached)["format_version"] == CACHED_FRAME.version


def test_the_public_names_are_those_of_the_list(scene):
    """A name that is gone breaks scripts. A new one is a promise: add it to the list, and to docs/scripting.md."""
    assert names.members(names.offered()) == names.members((HERE / "names.txt").read_text().splitlines())


def test_the_release_has_one_number():
    manifest, project = (
        tomllib.loads((HERE.parents[1] / n).read_text()) for n in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"] == RELEASE
