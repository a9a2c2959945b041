"""Living tissue in Blender: its preset, what it reads from the scene, and which frames an edit makes stale."""

import bpy
import numpy as np
import pytest

from characters import HEAD, keys_of
from muscle_rig.operators.rig.build import Build
from muscle_rig.scene.playback import comparison
from muscle_rig.scene.playback.frame_store import load_index
from muscle_rig.scene.rig import histories
from muscle_rig.scene.session import session
from operators.shots import (
    EXACT,
    PUCKER,
    VISIBLE,
    add_ball,
    correction,
    curves,
    evaluated,
    ops,
    reopen,
    save,
    size,
    solved_count,
    stale_frames,
)
from tools.event_loop import press

LIFELIKE = {"gravity": 1, "inertia": 1, "sticky_lips": 1, "friction": 0.46}
SOLVER = 0.1  # mm: twice the tolerance


def amounts(face):
    return {name: round(getattr(face.muscle_rig, name), 3) for name in LIFELIKE}


def move(obj, path, values, index=0):
    for frame, value in values.items():
        getattr(obj, path)[index] = value
        obj.keyframe_insert(path, index=index, frame=frame)


@pytest.fixture
def living(face):
    """A still face, for eight frames."""
    face.data.shape_keys.animation_data_clear()
    for key in keys_of(face):
        key.value = 0
    face.muscle_rig.preset, bpy.context.scene.frame_end = "LIVING", 8
    ops.clear_frames()
    return face


@pytest.fixture
def nudged(living):
    """It is pushed aside from frame 2 to 4."""
    move(living, "location", {2: 0, 4: 0.03})
    ops.simulate()
    return living


def test_the_preset_sets_what_is_lifelike_and_an_old_one_takes_it_back(face):
    before = correction(face, PUCKER)
    assert face.muscle_rig.preset == "DEFAULT" and not any(amounts(face).values())
    face.muscle_rig.preset = "LIVING"
    assert face.muscle_rig.preset == "LIVING" and amounts(face) == LIFELIKE and face.muscle_rig.keep_volume == 0
    assert size(correction(face, PUCKER)) == 0
    face.muscle_rig.preset = "DEFAULT"
    assert size(correction(face, PUCKER) - before) < EXACT and face.muscle_rig.keep_volume == 1


def test_a_button_gives_a_new_face_living_tissue_unless_it_is_stopped_or_a_preset_was_chosen(plain):
    assert plain.muscle_rig.shown_preset == "LIVING"
    assert press(Build, lambda progress: progress.fraction > 0, quality="DRAFT")[0] == {"CANCELLED"}
    assert (plain.muscle_rig.preset, plain.muscle_rig.shown_preset) == ("DEFAULT", "LIVING")
    press(Build, quality="DRAFT")
    assert plain.muscle_rig.preset == "LIVING"
    ops.remove()
    plain.muscle_rig.shown_preset = "DEFAULT"
    press(Build, quality="DRAFT")
    assert plain.muscle_rig.preset == "DEFAULT"


def test_gravity_is_the_scenes_and_a_still_head_shares_one_pose(living, capfd):
    scene = bpy.context.scene
    living.rotation_euler.x = -np.pi / 2
    assert solved_count(capfd) == 1 and size(correction(living, 3)) > 1.5
    living.location.x, living.rotation_euler.z = 3, 1
    assert stale_frames(living) == []
    scene.gravity = (9.81 * np.sin(1), -9.81 * np.cos(1), 0)  # toward the chin again
    assert stale_frames(living) == [*range(1, 9)] and "gravity" in session.of(living).stale_cause
    ops.simulate()
    assert size(correction(living, 3)) == 0


@pytest.mark.parametrize("gravity", [-9.81, -981])
def test_a_scene_in_centimetres_has_earths_gravity_whether_or_not_it_was_corrected(living, gravity):
    bpy.context.scene.unit_settings.scale_length, bpy.context.scene.gravity.z = 0.01, gravity
    ops.simulate(frame_start=1, frame_end=1)
    assert size(correction(living, 1)) == 0 and stale_frames(living) == []


def test_a_renders_thread_keeps_the_doubted_frames_until_it_finds_the_head_elsewhere(nudged, monkeypatch):
    def verdicts():
        histories.forget(nudged)
        session.of(nudged).doubted = set(range(1, 9))
        with session.unwatched(), monkeypatch.context() as patch:
            patch.setattr(comparison, "is_main_thread", lambda: False)
            for frame in range(1, 9):
                bpy.context.scene.frame_set(frame)
                yield comparison.Now(nudged, bpy.context.evaluated_depsgraph_get()).verdict(load_index(nudged), frame)

    assert [*verdicts()] == [None] * 8
    move(nudged, "location", {3: 0.02})
    assert [*verdicts()] == [None] * 2 + [False] * 6


def test_the_flesh_rings_on_after_the_head_and_an_edit_makes_the_later_frames_stale(nudged, capfd):
    assert size(correction(nudged, 5)) > 3 * VISIBLE and stale_frames(nudged) == []
    [curve] = curves(nudged)
    curve.keyframe_points[0].co.y = 0.015
    curve.update()
    assert size(correction(nudged, 5)) == 0 and "motion" in session.of(nudged).stale_cause
    curve.keyframe_points[0].co.y = 0
    curve.update()
    assert stale_frames(nudged) == [] and solved_count(capfd) == 0
    bpy.context.scene.render.fps = 30
    assert {3, 4, 5} <= set(stale_frames(nudged))


def test_a_farm_gives_the_frames_of_the_whole_and_may_render_any_range(nudged, tmp_path):
    whole = [correction(nudged, frame) for frame in (4, 5, 6)]
    for frame in (6, 4, 5):
        ops.clear_frames()
        ops.simulate_to_cache(folder=str(tmp_path / "cache"), frame_start=frame, frame_end=frame)
    ops.load_cache(folder=str(tmp_path / "cache"), frame_start=4, frame_end=6)
    face = reopen(save(tmp_path / "shot.blend"))
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 4, 4
    assert max(size(correction(face, frame) - own) for frame, own in zip((4, 5, 6), whole)) < SOLVER


def test_frames_before_the_first_are_its_pre_roll_and_a_loop_takes_the_last_instead(living):
    move(living, "location", {-2: 0, 0: 0.03, 6: 0.03, 8: 0.06})
    ops.simulate(frame_start=1, frame_end=1)
    rolled = correction(living, 1)
    living.muscle_rig.loop = True
    ops.simulate(frame_start=1, frame_end=1)
    assert size(rolled) > 3 * VISIBLE and size(correction(living, 1) - rolled) > VISIBLE and stale_frames(living) == []


def test_a_head_bone_shakes_the_flesh_too(skin):
    skin.muscle_rig.preset, bone = "LIVING", skin.find_armature().pose.bones[HEAD]
    ops.simulate(frame_start=3, frame_end=3)
    still = size(correction(skin, 3))
    move(bone, "location", {1: 0, 3: 0.04, 5: 0})
    assert 3 in stale_frames(skin)
    ops.simulate(frame_start=3, frame_end=3)
    assert size(correction(skin, 3)) > still + 1


def test_a_prop_draws_the_skin_along_and_its_earlier_path_counts(living):
    ball = add_ball(living, (0.045, -0.008, 0))
    move(ball, "location", {1: -0.06, 4: -0.052}, 2)
    ops.simulate(frame_start=6, frame_end=6)
    drawn = correction(living, 6)
    [curve] = curves(ball)
    curve.keyframe_points[0].co.y = -0.052
    curve.update()
    assert stale_frames(living) == [6]
    ops.simulate(frame_start=6, frame_end=6)
    assert (drawn - correction(living, 6))[:, 2].max() > 1.5


def test_air_can_be_keyframed_with_nothing_else(living):
    for frame in (1, 2):
        living.muscle_rig.air = frame - 1
        living.muscle_rig.keyframe_insert("air", frame=frame)
    ops.simulate(frame_start=1, frame_end=2)
    assert size(correction(living, 1)) == 0 and size(correction(living, 2)) > 4 and stale_frames(living) == []


@pytest.mark.parametrize(("path", "speed"), [("location", 1.7), ("rotation_euler", 2 * np.pi * 10 / 24)])
def test_an_absurd_motion_ends_finite_with_a_warning(living, capfd, path, speed):
    move(living, path, {frame: speed * max(frame - 2, 0) for frame in range(12)}, 2)
    ops.simulate(frame_start=2, frame_end=4)
    assert "more violently" in capfd.readouterr().out and 1 < size(correction(living, 3)) < 25


def test_a_baked_animation_keeps_the_jiggle_whatever_becomes_of_the_settings(nudged):
    bpy.context.scene.frame_set(5)
    simulated = evaluated(nudged)
    ops.bake(mode="ANIMATION")
    nudged.muscle_rig.preset = "DEFAULT"
    stale_frames(nudged)
    bpy.context.scene.frame_set(5)
    assert size(evaluated(nudged) - simulated) < SOLVER and not nudged.muscle_rig.bake_is_stale


def test_live_has_the_weight(living):
    living.rotation_euler.x = -np.pi / 2
    ops.simulate(frame_start=1, frame_end=1)
    bpy.context.scene.frame_set(1)
    simulated = evaluated(living)
    living.muscle_rig.live = True
    bpy.context.scene.frame_set(2)
    assert size(evaluated(living) - simulated) < SOLVER


def test_a_layer_is_painted_from_what_the_template_gives(living):
    living.rotation_euler.x = -np.pi / 2
    ops.simulate(frame_start=1, frame_end=1)
    usual = size(correction(living, 1))
    for _ in range(2):
        ops.paint_layer(layer="FAT")
    [group] = living.vertex_groups
    ops.simulate(frame_start=1, frame_end=1)
    assert living.muscle_rig.fat_group == group.name and size(correction(living, 1)) == pytest.approx(usual, rel=0.1)
    group.remove(range(len(living.data.vertices)))
    assert stale_frames(living) == [1]
    ops.simulate(frame_start=1, frame_end=1)
    assert size(correction(living, 1)) < 0.2 * usual
