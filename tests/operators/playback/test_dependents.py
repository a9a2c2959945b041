"""The bake and the shot report are of one animation, and say so when it changes."""

import re

import bpy
import numpy as np
import pytest

from characters import keys_of
from muscle_rig.scene.playback.baked_keys import is_bake_shown
from muscle_rig.scene.simulation.status import frame_findings
from operators.renders import rendered
from operators.shots import (
    MIX,
    POSES,
    PUCKER,
    SMILE,
    add_ball,
    correction,
    exaggerate,
    keyframe,
    ops,
    reopen,
    save,
    size,
    step,
)


def frames_of(face):
    return np.array([rendered(face, frame) for frame in POSES])


def test_a_bake_gives_way_when_the_animation_is_edited_and_returns_with_it(face, tmp_path):
    simulated = frames_of(face)
    ops.bake(mode="ANIMATION")
    bpy.context.scene.frame_set(1)
    keyframe(face, "mouthPucker", PUCKER, 0.3)
    bpy.context.view_layer.update()
    face = reopen(save(tmp_path / "edited.blend"))
    assert face.muscle_rig.bake_is_stale and not is_bake_shown(face) and size(correction(face, PUCKER)) == 0
    assert size(rendered(face, SMILE) - simulated[SMILE - 1]) < 1e-3
    assert any("The bake is turned off" in text for _, text in frame_findings(face, bpy.context.scene))
    with pytest.raises(RuntimeError, match="Bake again"):
        ops.show_bake()

    keyframe(face, "mouthPucker", PUCKER, 1.0)
    assert np.abs(frames_of(face) - simulated).max() < 0.05 and is_bake_shown(face)
    keyframe(face, "mouthPucker", PUCKER, 0.3)
    ops.simulate()
    assert face.muscle_rig.bake_is_stale and not is_bake_shown(face)
    ops.bake(mode="ANIMATION")
    assert not face.muscle_rig.bake_is_stale and is_bake_shown(face)


def test_a_bake_gives_way_without_its_keyframes(face):
    simulated, animation = frames_of(face), face.data.shape_keys.animation_data
    own = animation.action
    ops.bake(mode="ANIMATION")
    baked, animation.action = animation.action, own
    assert np.abs(frames_of(face) - simulated).max() < 1e-3 and face.muscle_rig.bake_is_stale
    animation.nla_tracks.new().strips.new("Pushed down", 0, baked)
    assert np.abs(frames_of(face) - simulated).max() < 0.05 and is_bake_shown(face)


def test_a_bake_holds_where_the_keys_are_stepped_and_past_both_ends(face):
    keyframe(face, "mouthPucker", 1, 0.6)
    step(face.data.shape_keys)
    ops.simulate()
    simulated = [rendered(face, frame, (-0.5, 0.5)) for frame in POSES]
    ops.bake(mode="ANIMATION")
    assert np.abs(np.subtract([rendered(face, frame, (-0.5, 0.5)) for frame in POSES], simulated)).max() < 0.05


def test_a_render_warns_outside_a_bake_and_of_one_that_is_turned_off(face, capfd):
    ops.bake(mode="ANIMATION", frame_end=PUCKER)
    ops.clear_frames()
    frames_of(face)
    assert re.findall(r"frame (.)\. It is outside the bake", capfd.readouterr().out) == ["3", "4"]
    assert ("WARNING", "Not baked, shown as plain keys: 3-4") in frame_findings(face, bpy.context.scene)
    keyframe(face, "jawOpen", 1, 0.1)
    rendered(face, PUCKER)
    assert "frame 2. The bake is turned off" in capfd.readouterr().out


def test_correctives_give_way_when_one_of_their_keys_is_muted_or_sculpted_anew(face):
    ops.bake(mode="CORRECTIVES", most_keys=4, samples=50)
    keys_of(face)["cheekPuff"].name = "renamed"
    keyframe(face, "jawOpen", MIX, 0.1)
    for keys_of(face)["mouthPucker"].mute in (False, True, False):
        rendered(face, PUCKER)
        assert is_bake_shown(face) != keys_of(face)["mouthPucker"].mute
    exaggerate(face, "mouthPucker")
    bpy.context.view_layer.update()
    assert face.muscle_rig.bake_is_stale and not is_bake_shown(face)


def test_a_bake_outlives_the_settings_and_the_colliders(face):
    ball = add_ball(face, (0.048, -0.014, -0.045))
    ops.bake(mode="ANIMATION")
    baked = frames_of(face)
    face.muscle_rig.softness = 0.1
    bpy.data.objects.remove(ball)
    np.testing.assert_array_equal(frames_of(face), baked)


@pytest.mark.parametrize("way", ["solo", "influence", "tweak", "stretch"])
def test_a_bake_plays_what_was_simulated_whatever_the_nla_or_the_time_does(face, way):
    animation = face.data.shape_keys.animation_data
    track = animation.nla_tracks.new()
    strip = track.strips.new("Take", 1, animation.action)
    if way == "influence":
        track.mute, animation.action_influence = True, 0.5
    elif way == "stretch":
        bpy.context.scene.render.frame_map_new = 200
    else:
        animation.action, track.is_solo, strip.select, animation.nla_tracks.active = None, way == "solo", True, track
        animation.use_tweak_mode = way == "tweak"
    before = animation.action_influence, animation.use_tweak_mode, track.is_solo
    ops.clear_frames()
    plain = frames_of(face)
    ops.simulate()
    simulated = frames_of(face)
    ops.bake(mode="ANIMATION")
    assert np.abs(frames_of(face) - simulated).max() < 0.05 < np.abs(plain - simulated).max() / 5
    assert is_bake_shown(face) and (animation.action_influence, animation.use_tweak_mode, track.is_solo) == before


def test_the_report_is_marked_when_any_of_its_frames_changes_even_if_none_is_simulated(face):
    ops.clear_frames()
    ops.shot_report()
    face.location.x, keys_of(face)["cheekPuff"].name = 1, "renamed"
    bpy.context.view_layer.update()
    assert not face.muscle_rig.report_is_stale
    keyframe(face, "jawOpen", MIX, 0.1)
    bpy.context.view_layer.update()
    assert face.muscle_rig.report_is_stale and len(face.muscle_rig.report)
    ops.shot_report()
    assert not face.muscle_rig.report_is_stale
