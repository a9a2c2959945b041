"""Other programs' files, and the keys that they move."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import heads
from core.capture import samples
from core.capture.samples import DAT, JSON, PGO, TSV, XML, audio2face, openface, vmd
from muscle_rig.core.capture.performance import HEAD, LEFT_EYE, Performance
from muscle_rig.core.capture.readers import choosing
from muscle_rig.core.capture.sides import mirrored
from muscle_rig.core.capture.translation import translated
from muscle_rig.core.errors import RigError
from muscle_rig.core.progress import finish
from tools.shared_data import DATA

BOTH = ("eyeBlink", "mouthSmile", "mouthPress", "eyeLookIn", "eyeLookOut", "browDown")
ARKIT = ["jawOpen", "mouthClose", "mouthPucker", "cheekPuff", *(n + side for n in BOTH for side in ("Left", "Right"))]


@pytest.fixture
def read(tmp_path):
    def read(content, fps=24, rate=0, name="take.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return finish(choosing.read_capture(tmp_path / name, fps, rate))

    return read


def channels(take, keys=None):
    take = translated(take, keys) if keys else take
    return dict(zip(take.names, take.values.T))


@pytest.mark.parametrize(
    "text",
    [
        JSON,
        XML,
        JSON.encode("utf-8-sig"),
        "\ufeff" + TSV.replace("\n", "\r\n"),
        TSV.replace("\t", ";").replace(".", ",").lower(),
        "Take 3\ntime,shape\n" + TSV.replace("\t", ",").replace("\n", ",\n,,\n") + "# the end",
    ],
)
def test_rhubarbs_formats_give_one_take(read, text):
    np.testing.assert_array_equal(read(text).values, read(TSV).values)


def test_shapes_come_with_the_sound_and_ease_into_each_other(read):
    take = read(TSV, fps=100)
    held = [take.names[take.values[frame].argmax()] for frame in (10, 20, 51, 70, 80, 100, 130)]
    assert held == ["rest", "AA", "MBP", "U", "FV", "O", "rest"] and take.duration == 1.5
    np.testing.assert_allclose(take.values.sum(axis=1), 1)
    assert np.abs(np.diff(take.values, axis=0)).max() < 0.25


@pytest.mark.parametrize("fps", [12, 23.976, 24, 25, 30, 60])
def test_a_closure_shorter_than_a_frame_still_has_one(read, fps):
    take = read(TSV, fps)
    closed = take.resampled([take.names.index("MBP")], fps)
    assert closed.max() == 1 and abs(closed.argmax() / fps - 0.52) <= 0.5 / fps


def test_papagayos_project_and_its_export_agree_and_rest_only_in_pauses(read):
    project = read(PGO.encode("cp1252"))
    np.testing.assert_allclose(project.values, read(DAT).values)
    assert channels(project)["rest"][[0, 8, 18]].round(1).tolist() == [1, 0, 1]
    assert np.flatnonzero(channels(project)["MBP"] == 1).tolist() == [2, 3, 9, 10]
    assert project.doubts == [] and '"Ada" was imported' in read(samples.PGO_DUET).doubts[0]


def test_a_stated_rate_counts_and_a_missing_one_is_set_or_doubted(read):
    assert read(PGO, fps=48, rate=12).duration == read(DAT, fps=48, rate=24).duration == 33 / 24
    assert "set Rate" in read(DAT, fps=30).doubts[0]
    jaw = {"jawOpen": [0, 1, 0]}
    assert read(audio2face(jaw, exportFps=60), rate=10).duration == 2 / 60
    assert read(audio2face(jaw, exportFps=None), rate=10).duration == 0.2
    assert "set Rate" in read(audio2face(jaw, exportFps=None)).doubts[0]


@pytest.mark.parametrize(
    ("labels", "shapes"), [("A E X", "MBP O rest"), ("MBP E rest", "MBP E rest"), ("B AH0 OW1", "MBP AA O")]
)
def test_a_label_means_what_its_files_alphabet_says(read, labels, shapes):
    take = read("MohoSwitch1\n" + "".join(f"{1 + 9 * n} {label}\n" for n, label in enumerate(labels.split())))
    assert [take.names[column] for column in take.values[[4, 13, 18]].argmax(axis=1)] == shapes.split()


@pytest.mark.parametrize(
    ("prefix", "names", "wide", "shut", "rounded"),
    [
        ("viseme_", "sil PP FF TH DD kk CH SS nn RR aa E I O U", "aa", "PP", "O"),
        ("vrc.v_", "sil pp ff th dd kk ch ss nn rr aa ee ih oh ou", "aa", "pp", "oh"),
        ("Face.M_F00_000_00_Fcl_MTH_", "A I U E O Close Joy", "A", "Close", "O"),
        ("", "A I U E O", "A", None, "O"),
        ("", "あ い う え お", "あ", None, "お"),
        ("", "AI O E U etc L WQ MBP FV rest", "AI", "MBP", "O"),
        ("mouth", "A B C D E F", "D", "A", "E"),
    ],
)
def test_a_faces_own_visemes_speak_and_its_arkit_keys_do_not(read, prefix, names, wide, shut, rounded):
    own = [prefix + name for name in names.split()]
    moved = channels(mirrored(translated(read(TSV, fps=100), ARKIT + own)))
    assert set(moved) <= set(own)
    for frame, name in ((35, wide), (51, shut), (115, rounded)):
        expected = {prefix + name: pytest.approx(1)} if name else {}
        assert {key: weights[frame] for key, weights in moved.items() if weights[frame]} == expected


def test_lettered_keys_of_another_kind_are_no_visemes(read):
    hair = [f"Hair_{letter}" for letter in "ABCDEF"]
    assert channels(read(TSV), [*hair, "Mouth_Open"]).keys() == {"Mouth_Open"}
    with pytest.raises(RigError, match="no keys are named as visemes"):
        translated(read(TSV), hair)


def test_a_real_faces_lips_meet_on_a_closure_and_part_on_a_vowel(read):
    face = heads.ict()
    upper, lower = np.load(DATA / "ict" / "ict.npz")["landmarks68"][[[61, 62, 63], [67, 66, 65]]]
    moved = channels(read(TSV), face.key_names)
    weights = np.array([moved.get(name, np.zeros(37)) for name in face.key_names])
    posed = face.neutral + (face.keys.T @ weights[:, [8, 12]]).T.reshape(2, -1, 3)
    vowel, closure = 1000 * (posed[:, upper, 2] - posed[:, lower, 2])
    assert vowel.min() > 12 and -2.5 < closure.min() <= closure.max() < 0


def test_audio2faces_first_poses_move_their_namesakes_or_arkits_keys(read):
    take = read(audio2face({"jawDrop": [0, 0.5], "lipCornerPullerL": [0, 0.8], "cheekPuffR": [0, 1], "odd": [0, 1]}))
    expected = {"jawOpen": 0.5, "mouthSmileLeft": 0.8, "mouthSmileRight": 0, "cheekPuff": 0.5, "odd": 1}
    assert {key: weights[1] for key, weights in channels(take, ARKIT).items()} == expected
    assert "jawOpen" not in channels(take, [*ARKIT, "jawDrop"])


MOTION = [("あ", 30, 1), ("あ", 0, 0.5), ("あ", 0, 0), ("ｳｨﾝｸ２右", 0, 0.25), ("帽子", 0, 0), ("涙", 0, 1)]


def test_morphs_move_mmds_keys_or_visemes_or_arkits(read):
    take = read(vmd(MOTION))
    np.testing.assert_array_equal(take.values, read(vmd(MOTION, b"Vocaloid Motion Data file", 10)).values)
    for keys, expected in (
        (["あ", "ウィンク２右", *ARKIT], {"あ": 0.5, "ウィンク２右": 0.25}),
        ([*"AIUEO", *ARKIT], {"A": 0.5, "eyeBlinkRight": 0.25}),
        (["jawOpen", "Blink_L", "Blink_R"], {"jawOpen": 0.25, "Blink_R": 0.25}),
    ):
        assert {key: w[12] for key, w in channels(take, keys).items() if w[12]} == expected | {"涙": 1}
    assert mirrored(take).names[1] == "ウィンク2" and not len(take.unseen_frames(24))


def test_a_morphs_blink_shuts_once_at_any_rate_and_cut_names_are_found(read):
    blink = [("まばたき", 0, 0), ("まばたき", 2, 1), ("まばたき", 3, 0), ("笑い", 0, 0.3), ("mouthPressRight", 0, 1)]
    for fps in (12, 24, 25, 60):
        take = read(vmd([*blink, ("eyeLookOutRight", 0, 1), ("mouthStretchRight", 0, 1)]), fps)
        assert channels(take)["まばたき"].max() == channels(take, ARKIT)["eyeBlinkLeft"].max() == 1
    assert take.names[2:] == ["mouthPressRight", "eyeLookOutRight", "mouthStretchRight"]


def test_action_units_are_scaled_and_doubtful_rows_are_left_out(read):
    quality = {"success": [1, 0, 1, 1], "confidence": [0.9, 0.9, 0.3, 0.9]}
    take = read(openface(quality | {"AU12_r": [0, "nan", 5, 2.5], "AU45_r": [0, 0, 0, 3], "AU12_c": [0, 0, 1, 1]}))
    assert (take.seconds * 24).round().tolist() == [0, 3]
    expected = {"mouthSmileLeft": 0.5, "mouthSmileRight": 0.5, "eyeBlinkLeft": 1, "eyeBlinkRight": 1}
    assert {key: weights[1] for key, weights in channels(take, ARKIT).items()} == expected
    assert channels(take, ["AU12_L", "AU12_R", *ARKIT]).keys() == {"AU12_L", "AU12_R", "eyeBlinkLeft", "eyeBlinkRight"}
    assert channels(read("time,AU12_L,AU12_R\n0,1,0.5"))["AU12_R"] == 0.5


def test_of_several_faces_the_most_seen_is_taken_and_pictures_count_as_frames(read):
    faces = [0] * 3 + [1] * 12
    take = read(openface({"face_id": faces, "AU12_r": faces, "timestamp": [0] * 15}), rate=7)
    assert (take.seconds[0], take.duration, take.values.min()) == (pytest.approx(3 / 7), pytest.approx(2), 0.2)
    assert "face_id 1 was imported" in take.doubts[0]


def test_openfaces_head_and_gaze_point_where_the_camera_saw_them(read):
    pose, gaze = (0.2, -0.4, 0.3), (0.1, -0.15)
    names = ("pose_Rx", "pose_Ry", "pose_Rz", "gaze_angle_x", "gaze_angle_y")
    take = translated(read(openface({name: [value] for name, value in zip(names, pose + gaze)})), ARKIT)
    [head], [eye] = map(Performance(take, 24, None, 1, {}, False).rotations, (HEAD, LEFT_EYE))
    to_camera = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # right, down and away
    np.testing.assert_allclose(to_camera @ head @ to_camera.T, Rotation.from_euler("XYZ", pose).as_matrix())
    x, y, z = to_camera @ head @ eye @ (0, -1, 0)
    assert (np.arctan2(x, -z), np.arctan2(y, -z)) == pytest.approx(gaze)
    # The head is turned further to its left than the gaze is, so the eyes look to their right.
    assert channels(take)["eyeLookInLeft"] == channels(take)["eyeLookOutRight"] > 0.3


REFUSED = {
    "It is empty": "",
    'Line 3 has the mouth shape "Q"': TSV.replace("A", "Q"),
    'Line 2 has "0.20", not a time': TSV.replace("\tD", ""),
    "Line 9 is earlier": TSV + TSV,
    "whole numbers": "0 X\n200 D\n500 A\n700 X",
    "limit is 1,000,000 frames": DAT + "9" * 20 + " rest",
    "no mouth shapes": "MohoSwitch1\n",
    "ends early": PGO[: PGO.rindex("28 O")].strip(),
    'Line 3 has "0"': PGO.replace("\n24\n", "\n0\n"),
    'Line 22 has "oh 12': PGO.replace("9 14 2", "9 14 99999999999"),
    "Cue 2 needs a start": JSON.replace('"end": 0.51', '"end": null'),
    "Cue 3 is earlier": JSON.replace('"start": 0.51', '"start": 0.1'),
    "not valid JSON": JSON[:-9],
    "not JSON": '{"a":' + "[" * 200_000,
    "neither": '{"frames": []}',
    "DOCTYPE": '<!DOCTYPE a [<!ENTITY b "ha"><!ENTITY c "&b;&b;">]><rhubarbResult>&c;</rhubarbResult>',
    "not valid XML": XML[:-9],
    'Frame 2 has no number for "jawOpen"': audio2face({"jawOpen": [0, None]}),
    "a weight for each of 2": audio2face({"jawOpen": [0]}, facsNames=["a", "b"]),
    "exportFps": audio2face({"jawOpen": [0]}, exportFps=0),
    "promises 4,294,967,295": vmd(MOTION)[:50] + b"\xff" * 300,
    "promises 6 ": vmd(MOTION)[:-20],
    "no morphs": vmd([]),
    "hours; the limit": vmd([("あ", 2**32 - 1, 1)]),
    "25,000,000 values": vmd([(f"m{number}", 900_000, 1) for number in range(99)]),
    "no number at frame 3": vmd([("あ", 3, np.nan)]),
    'Line 3 .* under "AU12_r"': openface({"AU12_r": [0, 250]}),
    "no row in which a face": openface({"AU12_r": [0], "success": [0]}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(read, message):
    with pytest.raises(RigError, match=f'"take.txt" was not imported.*({message})'):
        read(REFUSED[message])


def test_a_large_file_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(choosing, "MAX_JSON_BYTES", 20)
    with pytest.raises(RigError, match="the limit"):
        read(JSON)
