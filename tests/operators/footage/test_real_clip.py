"""The manual steps on a real clip of a man who faces the camera and speaks. Frames are model-labelled."""

import bpy
import numpy as np
import pytest

import heads
from characters import keys_of
from muscle_rig.scene.footage.records import load_calibration
from muscle_rig.scene.rig.rigged import load_rigged
from operators.shots import evaluated, ops, reopen, save
from sample_scenes.before_and_after import empty_scene_with_add_on
from scene.footage.files import add_camera
from tools.benchmarks.common import add_face

CLIP = heads.DATA / "grid_clips" / "pwij3p.mpg"
MODEL = heads.DATA / "mediapipe_models" / "face_landmarker_v2_with_blendshapes.task"
pytestmark = pytest.mark.skipif(
    not (CLIP.exists() and MODEL.exists()), reason=f"The clip or the landmark model is absent from {heads.DATA}"
)

RANGES = (6, 13), (34, 37), (64, 66)
LIPS_SHUT, LIPS_APART, LIDS_SHUT, LIDS_OPEN = (12, 65), (6, 34), 36, 10
LIPS, LIDS = ([61, 62, 63], [67, 66, 65]), ([37, 38, 43, 44], [41, 40, 47, 46])  # of the 68 landmarks


def gap(face, edges):
    upper, lower = evaluated(face)[np.load(heads.DATA / "ict" / "ict.npz")["landmarks68"][np.array(edges)], 2]
    return np.mean(upper - lower)


def calibration(face):
    return load_calibration(bpy.context.scene.camera.data, load_rigged(face))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Calibrated with the playhead on an open mouth. Gaps are in mm, from those of shut lips and lids."""
    found = {"path": tmp_path_factory.mktemp("clip") / "detected.blend", "lips": {}, "lids": {}, "keys": {}}
    with empty_scene_with_add_on() as scene:
        face, scene.render.fps = add_face(heads.ict()), 25
        ops.build(quality="DRAFT")
        background = add_camera(scene, (360, 288))
        background.source, background.clip = "MOVIE_CLIP", bpy.data.movieclips.load(str(CLIP))
        for start, end in RANGES:
            ops.detect_curves(model_path=str(MODEL), frame_start=start, frame_end=end)
        scene.frame_set(LIPS_APART[0])
        save(found["path"])
        lips, lids = gap(face, LIPS), gap(face, LIDS)
        ops.calibrate_plate()
        found["calibration"], found["playhead"] = calibration(face), scene.frame_current
        for start, end in RANGES:
            ops.fit_plate(model="BLENDSHAPES", frame_start=start, frame_end=end)
            face.animation_data.action, face.rotation_euler = None, (0, 0, 0)
            for frame in range(start, end + 1):
                scene.frame_set(frame)
                found["lips"][frame], found["lids"][frame] = gap(face, LIPS) - lips, gap(face, LIDS) / lids
                found["keys"][frame] = {key.name: key.value for key in keys_of(face)[1:]}
    return found


def test_an_actor_who_faces_the_camera_is_not_turned(fitted):
    assert np.degrees(np.linalg.norm(fitted["calibration"].view.turn)) < 5


def test_nor_is_he_in_a_stretched_plate_which_is_named(fitted, scene, capfd):
    face, scene = reopen(fitted["path"]), bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = 1920, 1080
    scene.camera.data.background_images[0].frame_method = "STRETCH"
    ops.calibrate_plate()
    assert "42% too wide" in capfd.readouterr().out
    assert np.degrees(np.linalg.norm(calibration(face).view.turn)) < 5


def test_a_blink_closes_the_lids_by_the_blink_keys(fitted):
    assert fitted["lids"][LIDS_SHUT] < 0.2 and fitted["lids"][LIDS_OPEN] > 0.8
    assert min(fitted["keys"][LIDS_SHUT][name] for name in ("eyeBlink_L", "eyeBlink_R")) > 0.8


def test_gaze_and_a_jutting_jaw_explain_nothing(fitted):
    unseen = [name for name in fitted["keys"][LIDS_SHUT] if name.startswith(("eyeLook", "jawForward"))]
    assert len(unseen) == 9 and max(keys[name] for keys in fitted["keys"].values() for name in unseen) < 0.05


def test_lips_meet_and_part_and_never_pass_through_each_other(fitted):
    assert max(fitted["lips"][frame] for frame in LIPS_SHUT) < 1
    assert min(fitted["lips"][frame] for frame in LIPS_APART) > 4
    assert min(fitted["lips"].values()) > -2


def test_a_neutral_frame_is_found_and_the_playhead_stays(fitted):
    assert fitted["calibration"].frame in (64, 65, 66) and fitted["playhead"] == LIPS_APART[0]


def test_a_face_that_was_posed_to_match_is_calibrated_where_it_is(fitted, scene):
    face = reopen(fitted["path"])
    keys_of(face)["jawOpen"].value = 0.35
    ops.calibrate_plate()
    assert calibration(face).frame == LIPS_APART[0]


def test_where_the_lips_never_meet_the_neutral_is_estimated(fitted, scene, capfd):
    face = reopen(fitted["path"])
    ops.clear_curves(frame_start=10, frame_end=66)
    shut = gap(face, LIPS)
    ops.calibrate_plate()
    assert "the neutral was estimated" in capfd.readouterr().out
    ops.fit_plate(model="BLENDSHAPES", frame_start=6, frame_end=6)
    face.animation_data.action, face.rotation_euler = None, (0, 0, 0)
    bpy.context.scene.frame_set(6)
    assert gap(face, LIPS) - shut > 4
