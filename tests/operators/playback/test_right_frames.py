"""A render gets this pose's simulation whenever there is one, and otherwise the plain keys with a warning."""

from contextlib import contextmanager, nullcontext

import bpy
import numpy as np
import pytest

import muscle_rig
from characters import HEAD, JAW, keys_of, local, paint, transform
from muscle_rig.scene.session import session
from muscle_rig.scene.simulation import watcher
from muscle_rig.scene.simulation.status import frame_findings
from operators.renders import rendered, rendered_correction
from operators.shots import (
    EXACT,
    MIX,
    POSES,
    PUCKER,
    SMILE,
    VISIBLE,
    add_ball,
    correction,
    curves,
    exaggerate,
    keyframe,
    ops,
    override,
    reopen,
    save,
    size,
    solved_count,
    stale_frames,
    step,
)
from sample_scenes.objects import activate

CHEEK = (0.048, -0.014, -0.045)


@contextmanager
def without_the_add_on():
    muscle_rig.unregister()
    try:
        yield
    finally:
        muscle_rig.register()


def set_keyframe(owner, word, frame, value):
    """As the Graph Editor does: nothing is evaluated."""
    curve = next(curve for curve in curves(owner) if word in curve.data_path)
    curve.keyframe_points[frame - 1].co.y = value
    curve.update()


def open_jaw(skin, angles):
    jaw = skin.parent.pose.bones[JAW]
    for frame, jaw.rotation_euler.x in enumerate(angles, 1):
        jaw.keyframe_insert("rotation_euler", index=0, frame=frame)


def warnings(face):
    return " ".join(text for severity, text in frame_findings(face, bpy.context.scene) if severity != "INFO")


@pytest.mark.parametrize("is_watched", [True, False], ids=["with the add-on", "without"])
def test_a_keyframe_edited_while_the_face_is_hidden(face, capfd, is_watched):
    smile, face.hide_viewport = correction(face, SMILE), True
    bpy.context.view_layer.update()
    with nullcontext() if is_watched else without_the_add_on():
        set_keyframe(face.data.shape_keys, "mouthPucker", PUCKER, 0.9)
        assert size(rendered_correction(face, PUCKER)) == 0
        assert size(rendered_correction(face, SMILE) - smile) < EXACT < VISIBLE < size(smile)
    text = capfd.readouterr().out
    assert ("plain keys at frame 2" in text) == is_watched and "at frame 3" not in text


@pytest.mark.parametrize("hidden", ["skin", "lower_teeth"])
def test_a_bone_or_a_setting_edited_while_a_part_is_hidden(skin, hidden):
    open_jaw(skin, [0, 0, 0, 0])
    bpy.data.objects[hidden].hide_viewport = bpy.data.objects["eyes"].hide_render = True
    bpy.context.view_layer.update()
    set_keyframe(skin.parent, JAW, PUCKER, 0.1)
    assert size(rendered_correction(skin, PUCKER)) == 0 < size(rendered_correction(skin, SMILE))
    skin.muscle_rig.softness = 0.1
    assert size(rendered_correction(skin, SMILE)) == 0


def test_a_file_saved_with_a_hidden_face_knows_its_stale_frames(skin, tmp_path):
    open_jaw(skin, [0, 0, 0, 0])
    assert stale_frames(skin) == []
    skin.hide_viewport = True
    set_keyframe(skin.parent, JAW, PUCKER, 0.1)
    path = save(tmp_path / "hidden.blend")
    with without_the_add_on():
        skin = reopen(path, "skin")
        assert size(rendered_correction(skin, PUCKER)) == 0 < size(rendered_correction(skin, SMILE))


@pytest.mark.parametrize("way", ["instance", "background"])
def test_a_face_that_is_shown_but_is_not_in_the_scene(skin, capfd, way):
    open_jaw(skin, [0, 0, 0, 0])
    own, character = bpy.context.scene, bpy.data.collections["Character"]
    own.collection.children.unlink(character)
    if way == "background":
        own.background_set = bpy.data.scenes.new("Set")
        own.background_set.collection.children.link(character)
    else:
        own.collection.objects.link(instance := bpy.data.objects.new("Instance", None))
        instance.instance_type, instance.instance_collection = "COLLECTION", character
    set_keyframe(skin.parent, JAW, PUCKER, 0.1)
    assert size(rendered_correction(skin, PUCKER)) == 0 < size(rendered_correction(skin, SMILE))
    assert "frame 2. The pose has changed" in capfd.readouterr().out


@pytest.mark.parametrize("kind", ["SINGLE_PROP", "CONTEXT_PROP"])
def test_a_driver_that_reads_the_scene_makes_nothing_stale(face, kind):
    driver = keys_of(face)["cheekPuff"].driver_add("value").driver
    variable = driver.variables.new()
    variable.type, driver.expression, target = kind, "(var + 1) / 10", variable.targets[0]
    if kind == "CONTEXT_PROP":
        target.data_path, bpy.context.scene["puff"] = '["puff"]', 2.0
    else:
        target.id_type = "SCENE"
        target.id, target.data_path = bpy.context.scene, "frame_current"
    ops.bake(mode="ANIMATION")
    assert stale_frames(face) == [] and not face.muscle_rig.bake_is_stale


def test_a_key_slid_while_frames_are_being_checked(face):
    bpy.context.scene.frame_set(PUCKER)
    watcher.check_later(face)
    keys_of(face)["mouthPucker"].value = 0.3
    for _ in range(10):
        session.edited_at = 0  # the artist has paused
        watcher.when_idle()
    assert not session.of(face).unchecked and warnings(face) == "Stale, shown as plain keys: 2"
    assert keys_of(face)["mouthPucker"].value == pytest.approx(0.3) and size(correction(face)) == 0


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("MASK", {"vertex_group": "half"}),
        ("WELD", {"merge_threshold": 0.002}),
        ("DECIMATE", {"ratio": 0.5}),
        ("SMOOTH", {}),
        ("SUBSURF", {}),
    ],
)
def test_a_modifier_above_ours(face, capfd, kind, settings):
    paint(face, "half", local(face)[:, 0] > 0)
    modifier = face.modifiers.new("Theirs", kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    face.modifiers.move(1, 0)
    assert size(rendered_correction(face, PUCKER)) == 0
    assert '"Theirs" comes before' in warnings(face) and '"Theirs" comes before' in capfd.readouterr().out
    assert solved_count(capfd) == (4 if kind == "SUBSURF" else 0) and not warnings(face)
    assert kind in ("WELD", "DECIMATE") or size(rendered_correction(face, PUCKER)) > VISIBLE


def test_stepped_keys_are_held_between_frames_and_past_both_ends(face):
    keyframe(face, "mouthPucker", 1, 0.6)
    ops.simulate()
    held = {frame: correction(face, frame) for frame in POSES}
    step(face.data.shape_keys)
    with without_the_add_on():
        for frame, before in ((1, 1), (SMILE, PUCKER), (MIX, SMILE)):
            early, late = rendered_correction(face, frame, (-0.25, 0.5))
            assert max(size(early - held[before]), size(late - held[frame])) < 0.005 < size(held[frame])


def test_past_the_last_simulated_frame_a_pose_that_moves_on_is_plain(face):
    ops.clear_frames()
    ops.simulate(frame_start=PUCKER, frame_end=PUCKER)
    assert [size(offsets) > 0 for offsets in rendered_correction(face, PUCKER, (-0.25, 0, 0.25))] == [0, 1, 0]


@pytest.mark.parametrize("is_saved", [False, True], ids=["with the add-on", "saved, and without"])
def test_a_stepped_bone_is_held_and_a_smooth_one_blended(skin, tmp_path, is_saved):
    for part in bpy.data.shape_keys:
        part.animation_data_clear()
    keys_of(skin)["mouthPucker"].value = 1
    open_jaw(skin, [0, 0.15, 0])
    ops.clear_frames()
    ops.simulate(frame_start=1, frame_end=2)
    shut, open_ = (rendered_correction(skin, frame) for frame in (1, 2))
    assert size(open_ - shut) > 2 * VISIBLE

    def around_frame_2():
        if not is_saved:
            return rendered_correction(skin, 2, (-0.5, 0.5))
        save(tmp_path / "shot.blend")
        with without_the_add_on():
            return rendered_correction(skin, 2, (-0.5, 0.5))

    early, late = around_frame_2()
    assert size(early - (shut + open_) / 2) < VISIBLE and size(late) == 0
    step(skin.parent)
    early, late = around_frame_2()
    assert max(size(early - shut), size(late - open_)) < EXACT


@pytest.fixture
def touched(face):
    """A subdivided child of the head presses its cheek."""
    ball = add_ball(face, CHEEK)
    ball.parent, ball.modifiers.new("Subdivision", "SUBSURF").levels = face, 1
    ops.simulate(frame_start=1, frame_end=1)
    dent = correction(face, 1)
    assert size(dent) > 0.5
    return ball, dent


def test_how_a_collider_is_shown_changes_nothing(face, touched, capfd):
    (ball, dent), render = touched, bpy.context.scene.render
    render.simplify_subdivision = render.simplify_subdivision_render = 0
    for owner, switch in ((render, "use_simplify"), (ball, "hide_render"), (ball, "hide_viewport")):
        setattr(owner, switch, True)
        assert max(size(shown(face, 1) - dent) for shown in (correction, rendered_correction)) < EXACT
        assert 1 not in stale_frames(face) and solved_count(capfd, frame_start=1, frame_end=1) == 0
    ball.location.x -= 0.0002
    assert size(rendered_correction(face, 1)) == 0


def test_a_head_and_its_prop_move_together_but_a_dent_in_the_prop_counts(face, touched):
    ball, dent = touched
    for seed in range(3):
        face.matrix_world = transform(*np.random.default_rng(seed).normal(size=(2, 3)) * 3)
        assert size(rendered_correction(face, 1) - dent) < 0.01
    ball.data.vertices[40].co *= 0.9
    assert size(rendered_correction(face, 1)) == 0


def test_a_collider_out_of_reach_makes_nothing_stale(face):
    ball = add_ball(face, (0.5, 0, 0))
    face.rotation_euler.z, ball.location.z = 1, 0.1
    assert stale_frames(face) == []


def test_an_appended_face_brings_no_stray_objects_and_outlives_its_holders(files, face):
    expected = correction(face, PUCKER)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{files}/simulated.blend/Object/", filename="Face")
    [face] = bpy.context.scene.objects
    for holder in set(bpy.data.objects) - {face}:
        bpy.data.objects.remove(holder)
    assert size(rendered_correction(face, PUCKER) - expected) < EXACT


@pytest.mark.parametrize("name", ["frames", "table"])
def test_frames_whose_meshes_were_deleted_are_stale_and_solved_again(name, face, capfd):
    bpy.data.meshes.remove(next(mesh for mesh in bpy.data.meshes if mesh.name.startswith(f".Muscle Rig {name}")))
    assert size(correction(face, PUCKER)) == 0 and stale_frames(face) == [1, 2, 3, 4]
    assert solved_count(capfd) == 4 and size(correction(face, PUCKER)) > VISIBLE


@pytest.mark.parametrize("which", ["armature", "head bone", "teeth"])
def test_something_scaled_to_nothing_on_one_frame(skin, capfd, which):
    expected, armature = correction(skin, SMILE), skin.parent
    owner = {"armature": armature, "head bone": armature.pose.bones[HEAD], "teeth": bpy.data.objects["lower_teeth"]}
    for frame, owner[which].scale in ((PUCKER, (0, 0, 0)), (SMILE, (1, 1, 1))):
        owner[which].keyframe_insert("scale", frame=frame)
    ops.show_anatomy()
    ops.clear_frames()
    ops.simulate()
    assert size(correction(skin, SMILE) - expected) < 0.1 and np.isfinite(rendered(skin, PUCKER)).all()
    assert stale_frames(skin) == [] and "Traceback" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("stretch", [50, 300])
def test_time_stretching(face, stretch):
    expected, bpy.context.scene.render.frame_map_new = correction(face, PUCKER), stretch
    frame = PUCKER * stretch // 100
    assert size(correction(face, PUCKER)) == 0
    ops.simulate(frame_start=frame, frame_end=frame)
    assert size(rendered_correction(face, frame) - expected) < 0.1


def test_a_renamed_key_keeps_its_frames_and_its_leave_as_sculpted(face, capfd, tmp_path):
    face.muscle_rig.sculpts["mouthPucker"].as_sculpted = 0.5
    ops.simulate()
    expected = correction(face, PUCKER)
    for old, new in (("cheekPuff", "unused"), ("mouthPucker", "kiss"), ("kiss", "pout")):
        keys_of(face)[old].name = new
        assert size(correction(face, PUCKER) - expected) == 0 and stale_frames(face) == []
    face = reopen(save(tmp_path / "renamed.blend"))
    assert solved_count(capfd) == 0 and "mouthPucker" not in face.muscle_rig.sculpts
    exaggerate(face, "mouthSmileLeft")
    assert solved_count(capfd) == 1 and face.muscle_rig.sculpts["pout"].as_sculpted == 0.5
    ops.list_controls()
    assert "pout" in face.muscle_rig.scan.controls
    ops.run_all()
    assert size(correction(face, PUCKER) - expected) < 0.1


def test_a_deleted_key_matters_only_where_it_was_used(face, capfd):
    for name in ("cheekPuff", "mouthSmileLeft"):
        face.shape_key_remove(keys_of(face)[name])
    assert stale_frames(face) == [SMILE] and size(correction(face, PUCKER)) > VISIBLE
    assert solved_count(capfd) == 0  # the smile's frame is now the neutral


def test_an_override_opens_without_a_traceback_and_its_anatomy_follows(character_files, scene, tmp_path, capfd):
    activate(reopen(character_files / "simulated.blend", "skin"))
    ops.show_anatomy()
    ops.show_heat_map()
    asset = save(tmp_path / "asset.blend")
    override(asset)
    skin = reopen(save(tmp_path / "shot.blend"), ("skin", None))
    muscles = next(child for child in skin.children if child.name.startswith("Muscles"))
    at_rest = local(muscles)
    assert size(correction(skin, SMILE)) > VISIBLE and size(local(muscles) - at_rest) > 2
    assert skin.muscle_rig.muscles["zygomaticus_major.L"].activation > 0.3
    assert "Traceback" not in "".join(capfd.readouterr())
