"""Real people, on the ICT face. Frames count from 0, and are model-labelled."""

import sys
from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import heads
from core.video import small_blocks
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.core.video import capturing
from muscle_rig.core.worker.process import in_process
from sample_scenes.videos import read_video, write_video

CLIP = heads.DATA / "grid_clips" / "pwij3p.mpg"
MODEL = heads.DATA / "mediapipe_models" / "face_landmarker_v2_with_blendshapes.task"
pytestmark = pytest.mark.skipif(
    not (CLIP.exists() and MODEL.exists()), reason=f"The clip or the landmark model is absent from {heads.DATA}"
)
LIPS_SHUT, LIPS_APART, LIDS_SHUT, LIDS_OPEN = [11, 43, 64], [5, 22, 33], [35, 49], [9, 24, 69]
LIPS, LIDS = ([61, 62, 63], [67, 66, 65]), ([37, 38, 43, 44], [41, 40, 47, 46])  # of the 68 landmarks
TIMES = np.arange(75) / 25


@cache
def survey():
    return survey_face(heads.ict())


def run(job, *arguments):
    """LiteRT would crash beside the Windows bpy. Elsewhere a worker would only cost a second."""
    return finish(in_process(job, *arguments) if sys.platform == "win32" else job(*arguments))


def captured(path, is_mirrored=False, strength=1, capture=capturing.capture):
    job, limits = capturing.Job(str(path), str(MODEL), is_mirrored), dict.fromkeys(survey().face.key_names, (0, 1))
    return run(capture, job, survey(), limits, strength, 25)


@cache
def plain():
    return captured(CLIP)


def key(acted, name):
    return acted.weights[:, acted.key_names.index(name)]


def moves(acted):
    """Of the 68 landmarks, in mm: (F, 68, 3)."""
    face, landmarks = heads.ict(), np.load(heads.DATA / "ict" / "ict.npz")["landmarks68"]
    keys = face.keys_of(landmarks)[[face.key_names.index(name) for name in acted.key_names]]
    return 1000 * (acted.weights @ keys).reshape(-1, 68, 3)


def parting(acted, edges=LIPS):
    return (moves(acted)[:, edges[0], 2] - moves(acted)[:, edges[1], 2]).mean(1)


def apart(one, other, frames=slice(None)):
    return np.sqrt(np.square(moves(one)[frames] - moves(other)[frames]).sum(2).mean())


def test_an_actor_who_faces_the_camera_is_not_turned():
    assert np.degrees(np.linalg.norm(np.median(plain().head, axis=0))) < 5 and not plain().is_guessed.any()


def test_blinks_shut_the_lids_and_are_no_glance():
    assert key(plain(), "eyeBlink_L")[LIDS_SHUT].min() > 0.85 and key(plain(), "eyeBlink_R")[LIDS_OPEN].max() < 0.1
    assert key(plain(), "eyeLookDown_L")[LIDS_SHUT].max() < 0.15


def test_he_neither_squints_nor_juts_his_jaw():
    assert np.minimum(key(plain(), "eyeLookIn_L"), key(plain(), "eyeLookIn_R")).max() < 0.05
    assert key(plain(), "jawForward").max() < 0.1


@pytest.mark.parametrize("strength", [1, 1.5])
def test_lips_meet_and_part_at_any_strength(strength):
    gaps = parting(captured(CLIP, strength=strength))
    assert np.abs(gaps[LIPS_SHUT]).max() < 0.5 and gaps.min() > -1 and gaps[LIPS_APART].min() > 9 * strength


def test_the_neutral_is_found_in_a_clip_that_begins_with_an_open_mouth(tmp_path):
    acted = captured(write_video(tmp_path / "a.mp4", read_video(CLIP)[22:], TIMES))
    assert np.abs(moves(acted)[64 - 22]).max() < 1 and parting(acted)[0] > 9 and parting(acted).min() > -1


def test_a_smile_that_never_ends_is_not_taken_for_the_face():
    assert (
        np.median(key(captured(heads.DATA / "intel_clips" / "head-pose-face-detection-male.gif"), "mouthSmile_L")) > 0.5
    )


def test_a_turn_is_no_expression_and_goes_the_right_way():
    path = heads.DATA / "intel_clips" / "head-pose-face-detection-female.gif"
    assert run(capturing.examine, capturing.Job(str(path), str(MODEL), False)).quarters == 0  # it opens in profile
    acted = captured(path)
    yaws = np.degrees(acted.head[:, 2])  # she looks to her right, and then to her left
    assert yaws[:15].min() < -30 and yaws[25:].max() > 15
    assert np.sqrt(np.square(moves(acted)[~acted.is_guessed]).sum(2).mean()) < 1.2


def test_a_mirrored_portrait_selfie_with_dropped_frames_gives_the_same(tmp_path):
    kept = np.flatnonzero((np.arange(75) % 7 != 3) | (np.arange(75) > 70))
    stored = np.rot90(read_video(CLIP)[kept, :, 279:79:-1].repeat(2, 1).repeat(2, 2), axes=(1, 2))
    acted = captured(write_video(tmp_path / "a.mov", stored, TIMES[kept], "libx265", degrees=-90), is_mirrored=True)
    assert len(acted.weights) == 75 and apart(acted, plain(), kept) < 0.8
    assert np.degrees(np.abs(acted.head - plain().head)).mean() < 1


def test_a_hand_and_an_empty_picture_are_guessed_and_do_no_harm(tmp_path):
    pictures = read_video(CLIP)
    skin = np.array(Image.fromarray(pictures[0, 105:125, 160:200]).resize((76, 56)))
    pictures[14:19, 185:241, 145:221], pictures[54:60] = skin, pictures[0, :40, :40].mean((0, 1))
    acted = captured(write_video(tmp_path / "a.mp4", pictures, TIMES))
    assert acted.is_guessed[14:19].all() and acted.is_guessed[54:60].all() and acted.is_guessed.sum() < 22
    assert (
        apart(acted, plain(), ~acted.is_guessed) < 0.8
        and acted.weights[14:19].max() < plain().weights[10:23].max() + 0.1
    )


def test_a_still_face_is_still_and_a_blink_of_two_frames_survives(tmp_path):
    clip, random = read_video(CLIP), np.random.default_rng(0)
    pictures = clip[[66] * 30 + [49] * 2 + [66] * 8]
    acted = captured(write_video(tmp_path / "a.mp4", random.normal(pictures, 5).clip(0, 255), TIMES))
    assert np.sqrt(moves(acted)[:24].var(0).sum(1).mean()) < 0.1 and key(acted, "eyeBlink_L")[30:32].min() > 0.85


def test_gaze_follows_the_irises(tmp_path):
    """Both are slid to the picture's right, which is his left."""
    still = read_video(CLIP)[66].astype(float)
    rows, columns = np.indices(still.shape[:2]).astype(float)
    slide = sum(3 * np.exp(-(((columns - x) / 7) ** 4) - ((rows - 152) / 5) ** 4) for x in (161, 210))
    glance = np.stack([ndimage.map_coordinates(own, [rows, columns - slide]) for own in still.transpose(2, 0, 1)], 2)
    acted = captured(write_video(tmp_path / "a.mp4", np.clip([still] * 20 + [glance] * 8, 0, 255), TIMES))
    assert min(key(acted, name)[-1] for name in ("eyeLookOut_L", "eyeLookIn_R")) > 0.2 and acted.gaze[-1, 2] > 0.1
    assert np.abs(acted.gaze[:15]).max() < 0.03


def test_blocks_join_without_a_seam():
    assert np.abs(moves(captured(CLIP, capture=small_blocks.capture)) - moves(plain())).max() < 0.3
