import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import bpy
import numpy as np
import pytest

import heads
from characters import keys_of, local, shown
from muscle_rig.core.errors import RigError
from muscle_rig.core.footage.download import Release, download
from muscle_rig.core.progress import finish
from muscle_rig.scene.video.timeline import guessed_frames, strips
from operators.shots import curves, ops, reopen, save
from sample_scenes.objects import activate
from sample_scenes.videos import read_video, write_video

CLIP = heads.DATA / "grid_clips" / "pwij3p.mpg"
MODEL = heads.DATA / "mediapipe_models" / "face_landmarker_v2_with_blendshapes.task"
real = pytest.mark.skipif(
    not (CLIP.exists() and MODEL.exists()), reason=f"The clip or the landmark model is absent from {heads.DATA}"
)


def capture(path=CLIP, **more):
    ops.capture_video(filepath=str(path), model_path=str(MODEL), **more)


def value(face, name, frame):
    bpy.context.scene.frame_set(frame)
    return keys_of(face)[name].value


def short_clip(folder, quarters=0):
    pictures = np.rot90(read_video(CLIP)[55:65], quarters, (1, 2))
    return write_video(folder / f"{quarters}.mp4", pictures, np.arange(10) / 25)


@real
@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="This Blender was built without sound")
def test_a_clip_of_25_frames_a_second_plays_in_time_at_12_with_its_sound_and_picture(plain, tmp_path):
    scene, own = bpy.context.scene, plain.data.shape_keys.animation_data.action
    scene.render.fps, scene.frame_start = 12, 1
    capture(frame_start=101)
    strips(scene)[0].volume = 0.5
    capture(frame_start=101)
    assert strips(scene)[0].volume == 0.5
    assert own.use_fake_user and scene.frame_end == 137
    assert [value(plain, "eyeBlinkLeft", frame) > 0.8 for frame in (113, 118, 121, 124)] == [False, True, False, True]

    plain = reopen(save(tmp_path / "a.blend"))
    scene, screen = bpy.context.scene, bpy.data.objects["Face video"]
    [sound] = strips(scene)
    assert (sound.frame_final_start, len(bpy.data.sounds), len(bpy.data.images)) == (101, 1, 1)
    assert abs(sound.frame_final_duration - 3 * 12) <= 1
    scene.frame_set(125)
    assert screen.image_user.frame_offset + 25 == 51 and screen.hide_render
    corners = [screen.matrix_world @ type(screen.location)((x, 0.4, 0)) for x in (-0.5, 0.5)]
    assert corners[0].x < corners[1].x < local(plain)[:, 0].min() and corners[0].z > screen.location.z


@real
def test_a_character_stays_whole_where_it_stands_whatever_the_camera(skin):
    scene, armature = bpy.context.scene, skin.find_armature()
    bpy.ops.object.camera_add(location=(7.36, -6.93, 4.96))
    scene.camera, bpy.context.view_layer.objects.active = bpy.context.object, skin
    scene.frame_set(1)
    before = shown([skin])
    capture()
    paths = {curve.data_path.rpartition(".")[2] for curve in curves(armature)}
    assert paths and all(path.startswith("rotation") for path in paths) and not scene.camera.animation_data
    scene.frame_set(64)
    assert np.linalg.norm(shown([skin]) - before, axis=1).max() < 0.02


@real
def test_guessed_frames_are_marked_and_refine_leaves_them_and_the_rest_alone(face, tmp_path, capfd):
    scene, pictures = bpy.context.scene, read_video(CLIP)[40:70]
    pictures[8:11], scene.render.fps = 0, 25
    capture(write_video(tmp_path / "a.mp4", pictures, np.arange(30) / 25))
    guessed = guessed_frames(scene, "Face")
    assert {9, 10, 11} <= guessed <= set(range(9, 16)) and "were guessed" in capfd.readouterr().out
    assert [marker.frame for marker in scene.timeline_markers] == [9] and not bpy.data.sounds

    def pose(frame):
        return np.array([value(face, key.name, frame) for key in keys_of(face)[1:]])

    before = {frame: pose(frame) for frame in (3, 6, 9)}
    ops.refine_video(model_path=str(MODEL), frame_start=4, frame_end=10)
    assert "Refined frames 4-8." in capfd.readouterr().out and 0 < np.abs(pose(6) - before[6]).max() < 0.3
    assert (pose(3) == before[3]).all() and (pose(9) == before[9]).all()
    scene.render.fps = 30
    with pytest.raises(RuntimeError, match="frame rate was 25"):
        ops.refine_video(model_path=str(MODEL))


@real
@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_face_on_its_side_is_set_upright_and_so_is_its_screen(plain, tmp_path, quarters):
    capture(short_clip(tmp_path, quarters))
    assert np.degrees(np.abs(plain.delta_rotation_euler)).max() < 6
    # The face's top was turned that far anticlockwise in the file.
    top = np.linalg.matrix_power([(0, -1), (1, 0)], quarters) @ (0, 1)
    shown_top = np.array(bpy.data.objects["Face video"].matrix_basis)[:3, :2] @ top
    assert shown_top[2] > 0.99 * np.linalg.norm(shown_top)


@real
def test_the_heads_own_keyframes_stay_and_a_captures_turns_can_be_taken_back(plain, tmp_path, capfd):
    clip = short_clip(tmp_path)
    plain.keyframe_insert("delta_rotation_euler", frame=1)
    capture(clip)
    assert "keeps its own keyframes" in capfd.readouterr().out and not any(plain.delta_rotation_euler)
    plain.animation_data_clear()
    capture(clip)
    assert any(plain.delta_rotation_euler)
    plain.muscle_rig.video.head = False
    capture(clip)
    assert np.abs(plain.delta_rotation_euler).max() < 1e-6


@real
def test_a_copy_has_its_own_capture_and_a_reference_image_does_no_harm(plain, tmp_path):
    scene, clip = bpy.context.scene, short_clip(tmp_path)
    reference, scene.frame_end = bpy.data.objects.new("A reference", None), 250
    reference.empty_display_type, reference.data = "IMAGE", bpy.data.images.new("", 4, 4)
    scene.collection.objects.link(reference)
    plain.data.shape_keys.animation_data_clear()
    capture(clip)
    assert scene.frame_end == 10
    copy = plain.copy()
    copy.data, copy.location.x = plain.data.copy(), 1
    scene.collection.objects.link(copy)
    activate(copy)
    capture(clip)
    copy.name = "Renamed"
    capture(clip)
    assert {obj.name for obj in scene.objects if "video" in obj.name} == {"Face video", "Renamed video"}


@real
def test_a_video_without_a_face_or_a_face_without_keys_to_use_is_refused_and_changes_nothing(plain, tmp_path):
    action, pictures = plain.data.shape_keys.animation_data.action, np.random.default_rng(0).random((5, 64, 96, 3))
    with pytest.raises(RuntimeError, match="No face was found"):
        capture(write_video(tmp_path / "a.mp4", 255 * pictures, np.arange(5) / 25))
    for key in keys_of(plain)[1:]:
        key.mute = True
    with pytest.raises(RuntimeError, match="mute"):
        capture(short_clip(tmp_path))
    assert plain.data.shape_keys.animation_data.action == action and not bpy.data.images


def test_what_is_missing_is_named(face, tmp_path):
    video = write_video(tmp_path / "a.mp4", np.zeros((1, 32, 32, 3)), [0])
    with pytest.raises(RuntimeError, match="Get Landmark Model"):
        ops.capture_video(filepath=str(video), model_path=str(tmp_path / "none.task"))
    with pytest.raises(RuntimeError, match="no capture to refine"):
        ops.refine_video()
    assert not bpy.app.online_access
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        ops.get_landmark_model()


def test_a_download_is_kept_only_if_it_is_the_model(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "model").write_bytes(data := bytes(range(256)) * 1000)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    release = Release(f"http://127.0.0.1:{server.server_port}/model", len(data), hashlib.sha256(data).hexdigest())
    target = tmp_path / "models" / "kept"
    try:
        with pytest.raises(RigError, match="is not the landmark model"):
            finish(download(release._replace(sha256="0"), str(target)))
        with pytest.raises(RigError, match="404"):
            finish(download(release._replace(url=release.url + "s"), str(target)))
        assert not target.exists()
        finish(download(release, str(target)))
    finally:
        server.shutdown()
        server.server_close()
    assert target.read_bytes() == data
