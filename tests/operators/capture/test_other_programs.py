"""Import Capture with lip sync, motions and action units, and in a mirror."""

import bpy
import pytest

import heads
from characters import keys_of
from core.capture import samples
from operators.shots import curves, ops, snapshot


@pytest.fixture
def head(scene):
    return heads.add_object(heads.procedural_head())


@pytest.fixture
def play(tmp_path):
    def play(content, name="take.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        ops.import_capture(filepath=str(tmp_path / name))

    return play


def pose(head, frame):
    bpy.context.scene.frame_set(frame)
    return {key.name: round(key.value, 2) for key in keys_of(head)[1:] if key.value > 0.005}


@pytest.mark.parametrize(
    ("content", "frame", "expected"),
    [
        (samples.TSV, 9, {"jawOpen": 0.5}),
        (samples.JSON, 9, {"jawOpen": 0.5}),
        (samples.XML, 9, {"jawOpen": 0.5}),
        (samples.DAT, 7, {"jawOpen": 0.5}),
        (samples.PGO, 7, {"jawOpen": 0.5}),
        (samples.audio2face({"jawOpen": [0, 0.7], "lipCornerPullerR": [0, 1]}), 2, {"mouthSmileRight": 1}),
        (samples.vmd([("あ", 0, 0), ("あ", 30, 1)]), 25, {"jawOpen": 0.5}),
        (samples.openface({"AU12_r": [0, 2], "AU26_r": [0, 5]}), 2, {"mouthSmileLeft": 0.4, "jawOpen": 0.7}),
    ],
    ids=["tsv", "json", "xml", "dat", "pgo", "audio2face", "vmd", "openface"],
)
def test_each_program_moves_arkits_keys_without_a_warning(head, play, capfd, content, frame, expected):
    head.muscle_rig.capture.percent = True  # left on from a table
    play(content)
    assert pose(head, frame).items() >= expected.items() and pose(head, 1).get("jawOpen", 0) == 0
    assert "Warning" not in capfd.readouterr().out


def test_visemes_alone_are_keyframed_and_a_second_line_replaces_the_first(head, play):
    for name in ("PP", "aa", "E", "I", "O", "U"):
        head.shape_key_add(name=f"viseme_{name}").value = 0
    play(samples.TSV)
    assert [pose(head, frame) for frame in (9, 13, 17)] == [{"viseme_aa": 1}, {"viseme_PP": 1}, {"viseme_U": 1}]
    assert all("viseme" in curve.data_path for curve in curves(head.data.shape_keys))
    play("0.00\tC\n1.50\tX\n")
    assert [pose(head, frame) for frame in (9, 13, 17)] == [{"viseme_E": 1}] * 3


def test_mirror_takes_a_smile_and_a_wink_to_the_other_side(head, play):
    head.shape_key_add(name="ウィンク").value = head.shape_key_add(name="ウィンク右").value = 0
    head.muscle_rig.capture.mirror = True
    play("frame,mouthSmileLeft,mouthSmileRight\n1,0.8,0.1\n")
    play(samples.vmd([("ウィンク", 0, 1)]))
    assert pose(head, 1) == {"mouthSmileLeft": 0.1, "mouthSmileRight": 0.8, "ウィンク右": 1}


def test_a_file_that_moves_nothing_changes_nothing(head, play):
    before = snapshot()
    for content, message in ((samples.vmd([("涙", 0, 1)]), "涙"), (samples.vmd([("涙", 0, 0)]), "all are 0")):
        with pytest.raises(RuntimeError, match=message):
            play(content)
    with pytest.raises(RuntimeError, match=r"does not begin as a \.vmd"):
        play(b"PMX \xff", "model.vmd")
    assert snapshot() == before
