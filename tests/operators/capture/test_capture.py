"""Import Capture, and the activations' way out."""

import csv
from dataclasses import replace

import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import heads
from characters import (
    BROW,
    HEAD,
    JAW,
    add_armature,
    bind,
    drive,
    keys_of,
    local,
    piece,
    separate_head,
    shown,
    transform,
)
from muscle_rig.scene.rig.rigged import load_morphs, load_rigged
from muscle_rig.scene.simulation.installation import install_rig
from operators.shots import POSES, curves, keyframe, ops, reopen, snapshot
from sample_scenes.objects import activate
from tools.shared_data import DATA, TAKES

TAKE = {"JawOpen": [0.1, 0.9, 0.4], "MouthSmile": [0.2, 0.6, 1.0], "Wiggle": [0, 0, 1]}


@pytest.fixture
def play(tmp_path):
    def play(columns, name="a take.csv"):
        """Import a row for each frame from the first."""
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([["frame", *columns], *([n, *r] for n, r in enumerate(zip(*columns.values())))])
        ops.import_capture(filepath=str(tmp_path / name))

    return play


@pytest.fixture
def head(scene):
    return heads.add_object(heads.procedural_head())


def played(obj, name, frames=(1, 2, 3)):
    values = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        values.append(keys_of(obj)[name].value)
    return pytest.approx(values, abs=2e-3)


@pytest.mark.parametrize(("name", "seconds"), [("range of motion", 134.382), ("speech", 5.453)])
def test_real_takes_last_as_long_and_peak_at_the_same_time_at_every_rate(scene, head, name, seconds):
    path = DATA / "livelink_csv" / TAKES[name]
    if not path.exists():
        pytest.skip(f"The takes are not part of this repository, and {path} is absent")
    with path.open() as file:
        rows = list(csv.DictReader(file))
    times = np.array([row["Timecode"].split(":") for row in rows], float) @ (3600, 60, 1, 1 / 60)
    scene.frame_start, head.muscle_rig.capture.set_end = 101, True
    for fps, base in ((24, 1), (30, 1), (60, 1), (24, 1.001)):
        scene.render.fps, scene.render.fps_base = fps, base
        ops.import_capture(filepath=str(path))
        last = 101 + round(seconds * fps / base)
        assert (*head.data.shape_keys.animation_data.action.frame_range, scene.frame_end) == (101, last, last)
        frames = np.arange(101, last, 17)
        truth = np.interp((frames - 101) * base / fps, times - times[0], [float(row["JawOpen"]) for row in rows])
        jaw = curves(head.data.shape_keys).find('key_blocks["jawOpen"].value')
        np.testing.assert_allclose([jaw.evaluate(frame) for frame in frames], truth.clip(0, 1), atol=1e-4)


def test_every_part_is_keyframed_the_old_action_is_kept_and_the_rest_is_reported(scene, play, capfd):
    skin, _, _, teeth = separate_head(rename=lambda name: name.replace("jawOpen", "Jaw_Open"))
    activate(skin)
    keyframe(skin, "jawOpen", 50, 1.0)
    keyframe(skin, "cheekPuff", 50, 0.5)
    old = skin.data.shape_keys.animation_data.action
    play(TAKE)
    assert played(skin, "jawOpen", (1, 2, 3, 50)) == [0.1, 0.9, 0.4, 0.4]
    assert played(teeth, "Jaw_Open") == TAKE["JawOpen"]
    assert played(skin, "mouthSmileLeft") == TAKE["MouthSmile"] == played(skin, "mouthSmileRight")
    assert played(skin, "cheekPuff") == [0.5] * 3
    assert old.use_fake_user and tuple(old.frame_range) == (50, 50)
    report = capfd.readouterr().out
    assert "match no key: Wiggle." in report and "match no column: mouthPucker" in report


def test_neutral_gains_and_percent(head, play, capfd):
    settings = head.muscle_rig.capture
    with pytest.raises(RuntimeError, match="turn on Percent"):
        play({"JawOpen": [20, 60, 100]})
    settings.percent, settings.use_neutral, settings.neutral_frame = True, True, 2
    for name, gain in (("mouth_smile.R", 0.5), ("jawOpen", 3), ("typo", 2)):
        row = settings.gains.add()
        row.name, row.gain = name, gain
    play({"JawOpen": [10, 0, 50], "MouthSmile": [60, 20, 100]})
    assert played(head, "mouthSmileLeft") == [0.5, 0, 1]
    assert played(head, "mouthSmileRight") == [0.25, 0, 0.5]
    assert played(head, "jawOpen") == [0.3, 0, 1]
    report = capfd.readouterr().out
    assert "match no channel: typo." in report and "their sliders: jawOpen." in report
    assert "MouthSmile" in settings.gains


def test_driven_keys_are_reached_through_their_controls(head, play, capfd):
    armature, keys = add_armature(), keys_of(head)
    armature["open"] = 0.0
    drive(keys["jawOpen"], "value", "v * v / 4", v=(armature, '["open"]'))
    drive(keys["mouthFunnel"], "value", "40 * x", x=(armature, BROW, "LOC_X"))
    drive(keys["mouthPucker"], "value", "-15 * x", x=(armature, BROW, "LOC_X"))
    drive(keys["cheekPuff"], "value", "0.25")
    activate(head)
    take = {"jawOpen": [0.1, 0.9, 0.4], "mouthFunnel": [0.7, 0, 0], "mouthPucker": [0, 0, 0.8], "cheekPuff": [0, 1, 0]}
    play(take)
    for name in ("jawOpen", "mouthFunnel", "mouthPucker"):
        assert played(head, name) == take[name]
    assert head.data.shape_keys.animation_data.action is None
    assert "take's values: cheekPuff." in capfd.readouterr().out


def test_a_key_named_like_code_is_only_a_name(head, play):
    names = ['=HYPERLINK("x")', "__import__('os').abort()", 'a"].value\\']
    for key, name in zip(keys_of(head)[1:], names):
        key.name = name
    play({name: [0, 0.25 * (1 + number), 0] for number, name in enumerate(names)})
    for number, name in enumerate(names):
        assert played(head, name) == [0, 0.25 * (1 + number), 0]


def test_a_refused_import_changes_nothing(head, play, tmp_path):
    keyframe(head, "jawOpen", 5, 0.5)
    before = snapshot()
    for columns, message in (({"Wiggle": [0, 1]}, "No column"), (TAKE | {"cheekPuff": [0, "n/a", 0]}, "Line 3")):
        with pytest.raises(RuntimeError, match=message):
            play(columns)
    (tmp_path / "long.csv").write_text("time (s),jawOpen\n0,0\n1e9,1")
    for path, message in (("long.csv", "last frame"), ("absent.csv", "cannot be read"), ("", "cannot be read")):
        with pytest.raises(RuntimeError, match=message):
            ops.import_capture(filepath=str(tmp_path / path))
    head.muscle_rig.capture.head = True
    with pytest.raises(RuntimeError, match="Build first"):
        play(TAKE)
    assert snapshot() == before


def turns(parts, vertices, frames=(2, 3, 4)):
    """The rotation vector of these vertices at each frame, from frame 1, in the world."""
    clouds = []
    for frame in (1, *frames):
        bpy.context.scene.frame_set(frame)
        clouds.append(shown(parts)[vertices] - shown(parts)[vertices].mean(axis=0))
    return np.array([Rotation.align_vectors(cloud, clouds[0])[0].as_rotvec() for cloud in clouds[1:]])


def angles(part, size):
    """Pitch at frame 2, yaw at 3 and roll at 4."""
    return {part + name: size * np.eye(4)[1 + axis] for axis, name in enumerate(("Pitch", "Yaw", "Roll"))}


# The face looks along -Y: up is about -X, to its right is about -Z, and a tilt to its right is about -Y.
UP_RIGHT_TILT = -np.eye(3)[[0, 2, 1]]


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_the_head_bone_turns_as_the_take_says(skin, play, mode):
    armature = skin.parent
    skin.data.shape_keys.animation_data_clear()
    armature.pose.bones[HEAD].rotation_mode, skin.muscle_rig.capture.head = mode, True
    armature.matrix_world = placed = transform((1, 2, 3), (0.3, 0.2, 1.0), (2, 2, 2))
    play(angles("Head", 0.3))
    expected = 0.3 * UP_RIGHT_TILT @ np.array(placed.to_quaternion().to_matrix()).T
    np.testing.assert_allclose(turns([skin], local(skin)[:, 2] > 0.06), expected, atol=0.01)


def test_a_held_bone_is_refused(skin, play):
    skin.parent.pose.bones[HEAD].constraints.new("COPY_ROTATION").target = skin
    skin.muscle_rig.capture.head = True
    with pytest.raises(RuntimeError, match="A constraint or a driver turns"):
        play(angles("Head", 0.3))


@pytest.mark.parametrize("skeleton", [False, True])
def test_head_and_eyes_turn_together_as_objects_or_by_bones(scene, play, skeleton):
    face, where = heads.procedural_head(), heads.procedural_part_vertices()
    left, right = (where["eyes"][sign * face.neutral[where["eyes"], 0] > 0] for sign in (1, -1))
    rest = np.setdiff1d(np.arange(len(face.neutral)), where["eyes"])
    skin, *eyes = [piece(face, vertices, name) for vertices, name in ((rest, "skin"), (left, "L"), (right, "R"))]
    if skeleton:
        armature = add_armature()
        bind(skin, armature, {HEAD: 1.0})
        bind(eyes[0], armature, {BROW: 1.0})
        bind(eyes[1], armature, {JAW: 1.0})
    activate(skin)
    ops.build(quality="DRAFT")
    skin.muscle_rig.capture.head = skin.muscle_rig.capture.eyes = True
    for _ in range(2):  # the second import must not add to the first
        play(angles("Head", 0.3) | angles("LeftEye", 0.2) | angles("RightEye", -0.1))
    down = np.array([[-1], [1], [1]])
    for part, expected in ((skin, 0.3), (eyes[0], 0.3 + 0.2 * down), (eyes[1], 0.3 - 0.1 * down)):
        np.testing.assert_allclose(turns([part], slice(None)), expected * UP_RIGHT_TILT, atol=0.01)
    if not skeleton:
        gaps = []
        for frame in (1, 2, 3):
            scene.frame_set(frame)
            gaps.append(np.linalg.norm(shown([eyes[0]]).mean(axis=0) - shown([skin])[::50], axis=1))
        assert np.ptp(gaps, axis=0).max() < 0.001
    ops.simulate(frame_start=2, frame_end=2)


def test_activations_go_out_as_curves_and_as_a_table(scene, files, tmp_path):
    face = reopen(files / "simulated.blend")
    face.muscle_rig.muscles["mentalis.L"].extra_activation = 0.25
    for _ in range(2):
        ops.keyframe_activations()
    ops.export_activations(filepath=str(tmp_path / "out.csv"))
    [holder] = face.children
    with (tmp_path / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["frame"]) for row in rows] == list(POSES)
    for row in rows:
        bpy.context.scene.frame_set(int(row["frame"]))
        for muscle in face.muscle_rig.muscles:
            assert [holder[muscle.name], float(row[muscle.name])] == pytest.approx([muscle.activation] * 2, abs=1e-5)
    assert float(rows[0]["mentalis.L"]) == 0.25 and float(rows[2]["zygomaticus_major.L"]) > 0.3


def test_a_solo_track_is_refused_and_a_blended_action_is_reported(head, play, capfd):
    keyframe(head, "jawOpen", 5, 0.5)
    animation = head.data.shape_keys.animation_data
    track = animation.nla_tracks.new()
    track.strips.new("Old", 1, animation.action)
    track.is_solo, before = True, snapshot()
    with pytest.raises(RuntimeError, match="is solo"):
        play(TAKE)
    assert snapshot() == before
    track.is_solo, animation.action_influence = False, 0.5
    play(TAKE)
    assert "blended in the NLA: jawOpen" in capfd.readouterr().out


def test_under_time_stretching_keyframes_fall_on_the_scenes_frames(face, play):
    bpy.context.scene.render.frame_map_new, bpy.context.scene.frame_end = 200, 8
    ops.keyframe_activations()
    bpy.context.scene.frame_set(6)
    name = "zygomaticus_major.L"
    assert (
        face.children[0][name] == pytest.approx(face.muscle_rig.muscles[name].activation) != pytest.approx(0, abs=0.3)
    )
    face.muscle_rig.capture.set_end = True
    play(TAKE)
    assert played(face, "jawOpen") == TAKE["JawOpen"] and bpy.context.scene.frame_end == 3


def test_any_name_of_a_muscle_can_be_keyframed(face):
    rigged, names = load_rigged(face), ('say "ah".L', 'a"]\nb', 'a"]\tb', "back\\slash")
    rig = rigged.built.rig
    muscles = replace(rig.muscles, names=names + rig.muscles.names[len(names) :])
    install_rig(replace(rigged, built=replace(rigged.built, rig=replace(rig, muscles=muscles))), load_morphs(face))
    for number, name in enumerate(names, 1):
        face.muscle_rig.muscles[name].extra_activation = number / 8
    ops.keyframe_activations(frame_start=1, frame_end=1)
    keyed = {name: value for name, value in face.children[0].items() if 0.1 < value < 1}
    assert sorted(keyed.values()) == [0.125, 0.25, 0.375, 0.5] and {names[0], names[3]} < set(keyed)
