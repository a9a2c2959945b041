"""From the plate to keyframes, on three frames of the sample face that Cycles renders."""

import json
import shutil
from dataclasses import replace

import bpy
import numpy as np
import pytest
from PIL import Image

from characters import keys_of
from heads import DATA
from muscle_rig.core.physics.derivatives.models import PosedKeys
from muscle_rig.scene.footage.plate import Plate
from muscle_rig.scene.playback import staleness
from operators.shots import ops, reopen, save, snapshot
from sample_scenes import filming
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import animate
from sample_scenes.sample_face import add_sample_face

POSE = {"jawOpen": 0.3, "mouthSmileLeft": 0.6, "cheekPuff": 0.6}
TURN = 0.12
MODEL = DATA / "mediapipe_models" / "face_landmarker_v2_with_blendshapes.task"
needs_model = pytest.mark.skipif(not MODEL.exists(), reason=f"The landmark model is absent from {DATA}")


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plate")
    with empty_scene_with_add_on() as scene:
        face, scene.frame_end = add_sample_face(), 3
        ops.build(quality="DRAFT")
        animate(face, {1: {}, 3: POSE})
        for frame, face.rotation_euler.z in ((1, 0), (3, TURN)):
            face.keyframe_insert("rotation_euler", frame=frame)
        filming.set_shot(face)
        scene.render.use_motion_blur = False
        filming.film(folder)
        filming.write_curves(folder / "curves.json", face, filming.shown_vertices(face))
        scene.frame_set(1)
        face.animation_data.action = face.data.shape_keys.animation_data.action = None
        face.location = 0.02, 0.04, -0.01
        scene.camera.data.background_images[0].image.filepath = "//plate_0001.png"
        scene.camera.data.muscle_rig.smoothing = 0
        bpy.context.preferences.filepaths.save_version = 0
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"), relative_remap=False)
        ops.import_curves(filepath=str(folder / "curves.json"))
        ops.calibrate_plate()
        save(folder / "calibrated.blend")
    return folder


@pytest.fixture
def folder(filmed, tmp_path, scene):
    return shutil.copytree(filmed, tmp_path / "plate")


@pytest.fixture
def face(folder):
    return reopen(folder / "calibrated.blend")


def weights(face, frame, names=POSE):
    bpy.context.scene.frame_set(frame)
    return {name: keys_of(face)[name].value for name in names}


def edit_curves(folder, edit):
    content = json.loads((folder / "curves.json").read_text())
    edit(content)
    (folder / "curves.json").write_text(json.dumps(content))
    ops.import_curves(filepath=str(folder / "curves.json"))


def test_curves_find_the_mouth_and_the_head_and_only_shading_finds_the_cheeks(face):
    bpy.context.scene.camera.data.muscle_rig.shading = False
    ops.fit_plate(model="BLENDSHAPES")
    by_curves = weights(face, 3)
    assert by_curves["jawOpen"] == pytest.approx(POSE["jawOpen"], abs=0.1)
    assert by_curves["cheekPuff"] < 0.3
    bpy.context.scene.camera.data.muscle_rig.shading = True
    ops.fit_plate(model="BLENDSHAPES")
    assert weights(face, 3) == pytest.approx(POSE, abs=0.15)
    assert face.rotation_euler.z == pytest.approx(TURN, abs=0.02)
    assert max(weights(face, 1, keys_of(face).keys()[1:]).values()) < 0.1


def test_the_simulated_fit_leaves_its_frames_simulated(face):
    ops.fit_plate(model="SIMULATION")
    assert staleness.states_by_frame(face) == dict.fromkeys((1, 2, 3), "1")
    assert weights(face, 3) == pytest.approx(POSE, abs=0.2)


def test_where_the_keys_jacobian_misleads_the_models_own_is_taken(face, monkeypatch):
    def weakened(posed):
        return PosedKeys(replace(posed._face, keys=0.3 * posed._face.keys), posed._pose)

    monkeypatch.setattr(PosedKeys, "keys", property(weakened))
    ops.fit_plate(model="BLENDSHAPES")
    assert weights(face, 3) == pytest.approx(POSE, abs=0.15)


def test_a_patch_over_the_cheek_does_not_pull_the_fit(face, folder):
    picture = Image.open(folder / "plate_0003.png")
    picture.paste((200, 150, 120), (270, 290, 320, 345))
    picture.save(folder / "plate_0003.png")
    ops.fit_plate(model="BLENDSHAPES")
    others = weights(face, 3, set(keys_of(face).keys()[1:]) - set(POSE))
    assert weights(face, 3) == pytest.approx(POSE, abs=0.15) and max(others.values()) < 0.25


@pytest.mark.parametrize("head", ["KEEP", "STILL"])
def test_a_head_that_is_not_solved_is_not_keyframed(face, head):
    bpy.context.scene.camera.data.muscle_rig.head = head
    ops.fit_plate(model="BLENDSHAPES", frame_start=1, frame_end=1)
    assert face.animation_data.action is None and face.data.shape_keys.animation_data.action


def lose_file(folder):
    (folder / "plate_0002.png").unlink()


def spoil_file(folder):
    (folder / "plate_0002.png").write_bytes(b"not a picture")


def leave_picture(folder):
    def shift(content):
        content["frames"]["2"] = {name: np.add(p, (400, 0)).tolist() for name, p in content["frames"]["2"].items()}

    edit_curves(folder, shift)


@pytest.mark.parametrize("spoil", [lose_file, spoil_file, leave_picture])
def test_a_bad_frame_is_named_and_the_others_are_kept(face, folder, spoil):
    spoil(folder)
    with pytest.raises(RuntimeError, match=r"(?s)[Ff]rame 2.*Frames 1, 3 were fitted"):
        ops.fit_plate(model="BLENDSHAPES")
    assert weights(face, 3) == pytest.approx(POSE, abs=0.2)


def test_steps_out_of_order_and_curves_for_another_plate_change_nothing(folder):
    reopen(folder / "shot.blend")
    before = snapshot()
    with pytest.raises(RuntimeError, match="not calibrated"):
        ops.fit_plate()
    with pytest.raises(RuntimeError, match="Frame 1 has no curve"):
        ops.calibrate_plate()
    with pytest.raises(RuntimeError, match="for a plate of 1440 x 540"):
        edit_curves(folder, lambda content: content.update(width=1440))
    with pytest.raises(RuntimeError, match="not a face landmark model"):
        ops.detect_curves(model_path=str(folder / "curves.json"))
    assert snapshot() == before


def test_drawn_curves_are_interpolated_and_fitted(face):
    scene = bpy.context.scene
    for frame in (1, 3):
        scene.frame_set(frame)
        ops.edit_curves()
        ops.clear_curves(frame_start=frame, frame_end=frame)
        ops.key_curves()
        ops.finish_curves()
    ops.clear_curves(frame_start=2, frame_end=2)
    first, middle, last = (Plate(scene).curves(frame)["lips_outer"] for frame in (1, 2, 3))
    assert middle.drawn and middle.points == pytest.approx((first.points + last.points) / 2)
    scene.frame_set(1)
    ops.calibrate_plate()
    ops.fit_plate(model="BLENDSHAPES")
    assert weights(face, 3) == pytest.approx(POSE, abs=0.2)


@pytest.mark.parametrize("kind", ["CURVES", "RENDER", "DIFFERENCE"])
def test_an_overlay_covers_part_of_the_plate_and_leaves_nothing_behind(face, kind):
    backgrounds, images = bpy.context.scene.camera.data.background_images, len(bpy.data.images)
    ops.show_overlay(kind=kind)
    assert 0.0005 < np.mean(backgrounds[1].image.pixels[:][3::4]) < 0.3
    ops.show_overlay(kind="NONE")
    assert (len(backgrounds), len(bpy.data.images)) == (1, images)


@needs_model
def test_detected_curves_lie_on_the_face_and_an_empty_frame_is_named(face, folder, capfd):
    traced = Plate(bpy.context.scene).curves(3)
    Image.new("RGB", filming.SIZE, "grey").save(folder / "plate_0002.png")
    ops.detect_curves(model_path=str(MODEL))
    assert "No face was found in 2." in capfd.readouterr().out
    for name, curve in Plate(bpy.context.scene).curves(3).items():
        assert curve.points.mean(0) == pytest.approx(traced[name].points.mean(0), abs=6)


@needs_model
def test_of_two_faces_neither_is_chosen_silently(face, folder):
    picture = Image.open(folder / "plate_0001.png")
    head = picture.crop((180, 0, 540, 540))
    for left in (0, 360):
        picture.paste(head, (left, 0))
    picture.save(folder / "plate_0001.png")
    with pytest.raises(RuntimeError, match="more than one face in 1"):
        ops.detect_curves(model_path=str(MODEL), frame_start=1, frame_end=1)
