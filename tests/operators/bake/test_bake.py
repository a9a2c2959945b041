import json

import bpy
import numpy as np
import pytest
from scipy.spatial import KDTree

from characters import keys_of
from muscle_rig.scene.playback.baked_keys import baked_blocks
from muscle_rig.ui.bake import EXPORT_SETTINGS
from operators.played_back import played_back
from operators.shots import POSES, PUCKER, VISIBLE, add_ball, correction, evaluated, ops, reopen, save, size, snapshot
from sample_scenes.before_and_after import empty_scene_with_add_on

CODE = '=1+"] + __import__("os").getpid() #'


def shown(face):
    frames = []
    for frame in POSES:
        bpy.context.scene.frame_set(frame)
        frames.append(evaluated(face))
    return np.array(frames)


def furthest(imported, frames):
    """Exporters split and renumber vertices, so they are paired in the first frame."""
    pairs = KDTree(frames[0]).query(imported[0])[1]
    return np.linalg.norm(imported - frames[:, pairs], axis=2).max()


@pytest.fixture(scope="module")
def correctives(files, tmp_path_factory):
    """The baked file, the simulated frames and the plain ones. One key is named like code."""
    with empty_scene_with_add_on():
        face = reopen(files / "plain.blend")
        plain = shown(face)
        keys_of(face)["mouthPucker"].name = CODE
        ops.run_all(quality="DRAFT")
        simulated = shown(face)
        ops.bake(mode="CORRECTIVES", most_keys=30, samples=120)
        return save(tmp_path_factory.mktemp("bake") / "baked.blend"), simulated, plain


def test_correctives_keep_the_correction_once_and_need_neither_the_add_on_nor_python(correctives, scene, tmp_path):
    path, simulated, plain = correctives
    face = reopen(path)
    baked = shown(face)
    assert np.linalg.norm(baked - simulated) < 0.25 * np.linalg.norm(simulated - plain)
    assert size(baked[0] - plain[0]) < 1e-3
    drivers = [curve.driver for curve in face.data.shape_keys.animation_data.drivers]
    assert 0 < len(drivers) <= 30 and all(driver.is_simple_expression for driver in drivers)
    ops.remove()
    np.testing.assert_allclose(played_back(tmp_path / "bare.blend", "Face", POSES), baked, atol=1e-3)


def test_the_rules_file_computes_what_the_drivers_do(correctives, scene, tmp_path):
    face = reopen(correctives[0])
    bpy.context.scene.frame_set(PUCKER)
    ops.export_rules(filepath=str(tmp_path / "rules.json"))
    rules = json.loads((tmp_path / "rules.json").read_text("utf-8"))
    inputs = [keys_of(face)[source["key"]].value for source in rules["inputs"]]
    assert {"key": CODE} in rules["inputs"] and any(keys_of(face)[rule["key"]].value for rule in rules["correctives"])
    for rule in rules["correctives"]:
        factors = [max(0, f["offset"] + sum(inputs[i] * weight for i, weight in f["terms"])) for f in rule["factors"]]
        assert min(1, np.prod(factors)) == pytest.approx(keys_of(face)[rule["key"]].value, abs=1e-4)


def test_sampled_drivers_survive_gltf(correctives, scene, tmp_path):
    baked = shown(reopen(correctives[0]))
    ops.sample_drivers()
    assert furthest(played_back(tmp_path / "face.glb", "Face", POSES, **EXPORT_SETTINGS["gltf"]), baked) < 0.05


@pytest.mark.parametrize(("suffix", "kind"), [(".glb", "gltf"), (".fbx", "fbx")])
def test_a_baked_shot_with_a_prop_survives_export(face, tmp_path, suffix, kind):
    ball = add_ball(face, (0.3, 0, 0))
    for frame, ball.location in ((1, (0.3, 0, 0)), (2, (0.04, -0.012, -0.04))):
        ball.keyframe_insert("location", frame=frame)
    ops.simulate()
    simulated = shown(face)
    ops.bake(mode="ANIMATION")
    apart = furthest(played_back(tmp_path / f"face{suffix}", "Face", POSES, **EXPORT_SETTINGS[kind]), simulated)
    print(f"{kind}: {apart:.4f} mm")
    assert apart < 0.1


@pytest.mark.parametrize(("suffix", "settings"), [(".blend", {}), (".abc", {}), (".usdc", EXPORT_SETTINGS["usd"])])
def test_the_unbaked_simulation_survives_without_the_add_on(face, tmp_path, suffix, settings):
    assert size(correction(face, PUCKER)) > VISIBLE
    apart = furthest(played_back(tmp_path / f"face{suffix}", "Face", POSES, **settings), shown(face))
    print(f"{suffix}: {apart:.4f} mm")
    assert apart < 0.01


def test_baking_again_replaces_the_bake_on_every_part_and_clearing_restores_the_keys(skin):
    parts = [obj for obj in bpy.data.objects if obj.type == "MESH" and obj.users_collection]
    simulated = [shown(part) for part in parts]
    names = [part.data.shape_keys and keys_of(part).keys() for part in parts]
    counts = []
    for _ in range(2):
        ops.bake(mode="ANIMATION")
        counts.append(len(baked_blocks(skin)))
        assert max(np.abs(shown(part) - frames).max() for part, frames in zip(parts, simulated)) < 0.06
    assert counts[0] == counts[1] > 0
    ops.clear_bake()
    assert [part.data.shape_keys and keys_of(part).keys() for part in parts] == names
    np.testing.assert_allclose(shown(skin), simulated[parts.index(skin)], atol=1e-3)


def test_a_shared_mesh_is_refused(face):
    twin = bpy.data.objects.new("Twin", face.data)
    bpy.context.scene.collection.objects.link(twin)
    twin.location.x = 1
    before = snapshot()
    with pytest.raises(RuntimeError, match="shares its mesh"):
        ops.bake(mode="ANIMATION")
    assert snapshot() == before


def test_usd_holds_the_motion_of_a_face_that_has_an_armature(skin, tmp_path):
    frames = shown(skin)
    exported = played_back(tmp_path / "face.usdc", "skin", POSES, **EXPORT_SETTINGS["usd"])
    assert furthest(exported, frames) < 0.01 and np.abs(frames - frames[0]).max() > 5
