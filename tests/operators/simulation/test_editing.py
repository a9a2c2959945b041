"""In a window, an edit costs only the frames that it reaches, and those are solved again by themselves."""

import bpy
import numpy as np
import pytest

from characters import keys_of
from muscle_rig.operators.simulation.simulate import Simulate
from muscle_rig.scene.blender.animation import Animation
from muscle_rig.scene.playback import live_offsets
from muscle_rig.scene.rig.rigged import Rigged
from muscle_rig.scene.session import session
from muscle_rig.scene.simulation import catching_up, checking, watcher
from muscle_rig.scene.simulation.status import frame_findings
from operators.shots import (
    VISIBLE,
    correction,
    curves,
    frames_in_state,
    keyframe,
    ops,
    reopen,
    save,
    size,
    stale_frames,
)
from operators.simulation.test_living import SOLVER, move
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools.event_loop import as_in_a_window, press

LAST, PUSH = 80, 30


@pytest.fixture(scope="module")
def shot(files, tmp_path_factory):
    """Living tissue, still but for a push and a pucker at one frame."""
    with empty_scene_with_add_on():
        face = reopen(files / "simulated.blend")
        face.data.shape_keys.animation_data_clear()
        for key in keys_of(face):
            key.value = 0
        for frame in (1, PUSH - 1, PUSH, PUSH + 1, LAST):
            keyframe(face, "mouthPucker", frame, 0.5 + 0.3 * (frame == PUSH))
            move(face, "location", {frame: 0.002 * (frame == PUSH)})
        face.muscle_rig.preset, face.muscle_rig.wrinkles, bpy.context.scene.frame_end = "LIVING", 0, LAST
        ops.simulate()
        return save(tmp_path_factory.mktemp("editing") / "shot.blend")


@pytest.fixture
def loop(shot, scene):
    with as_in_a_window() as loop:
        face = reopen(shot)
        loop.until(lambda: not checking.is_waiting(face))
        yield loop


@pytest.fixture
def read(monkeypatch):
    """The frames whose poses are read from now on."""
    frames, placed_pose = set(), Rigged.placed_pose

    def noting(rigged, depsgraph, *arguments, **more):
        frames.add(depsgraph.scene.frame_current)
        return placed_pose(rigged, depsgraph, *arguments, **more)

    monkeypatch.setattr(Rigged, "placed_pose", noting)
    return frames


def face():
    return bpy.data.objects["Face"]


def nudge(owner, value):
    [curve] = curves(owner)
    curve.keyframe_points[2].co.y = value
    curve.update()
    bpy.context.view_layer.update()


def rest(loop):
    loop.until(lambda: not (checking.is_waiting(face()) or catching_up.is_under_way(face())))


def test_a_nudge_reads_and_solves_what_it_reaches_and_outlives_undo_and_remove(loop, read):
    before = correction(face(), PUSH + 1)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    read.clear()
    nudge(face(), 0.006)
    bpy.ops.ed.undo_push()
    assert size(correction(face())) == 0  # though its pose is the same
    assert ("INFO", f"Changed, being simulated: {PUSH + 1}") in frame_findings(face(), bpy.context.scene)

    def is_done():
        assert all(PUSH - 5 < frame < PUSH + 25 for frame in frames_in_state(face(), "0"))
        return not (checking.is_waiting(face()) or catching_up.is_under_way(face()))

    loop.until(is_done)
    assert len(read) < LAST / 2 and not frames_in_state(face(), "0")
    unasked = correction(face())
    assert size(unasked - before) > 2 * VISIBLE and stale_frames(face()) == []

    bpy.ops.ed.undo()
    assert curves(face())[0].keyframe_points[2].co.y == pytest.approx(0.002)
    assert size(correction(face(), PUSH + 1) - before) == 0 and bpy.context.preferences.edit.use_global_undo
    bpy.ops.ed.redo()
    assert size(correction(face(), PUSH + 2)) == 0
    ops.simulate(frame_start=PUSH + 1, frame_end=PUSH + 1)
    assert size(correction(face(), PUSH + 1) - unasked) < SOLVER

    loop.until(lambda: any(standby.pending for standby in session.standbys.values()))
    ops.remove()
    loop.until(lambda: not (loop.is_registered(catching_up.tick) or loop.is_registered(watcher.when_idle)))
    assert not face().modifiers and not session.standbys


def test_without_auto_simulate_the_button_reads_and_solves_only_what_changed(loop, read, capfd):
    face().muscle_rig.auto_simulate = False
    rest(loop)
    bpy.context.scene.frame_set(PUSH)
    read.clear()
    face().location.x, keys_of(face())["mouthPucker"].value = 0.25, 1
    rest(loop)
    assert size(correction(face())) == 0 and (face().location.x, keys_of(face())["mouthPucker"].value) == (0.25, 1)
    keys_of(face())["mouthPucker"].keyframe_insert("value")
    bpy.context.scene.frame_set(1)
    rest(loop)
    stale = frames_in_state(face(), "0")
    assert PUSH in stale and press(Simulate)[0] == {"FINISHED"}
    assert f"poses solved: {len(stale)}." in capfd.readouterr().out
    rest(loop)
    assert len(read) < LAST / 2 and not frames_in_state(face(), "0") and stale_frames(face()) == []


def test_a_setting_that_changes_along_with_a_keyframe_is_found_and_left_to_simulate(loop):
    bpy.context.scene.frame_set(PUSH)
    face().muscle_rig.muscles[0].strength = 2
    nudge(face().data.shape_keys, 0.9)
    rest(loop)
    assert ("WARNING", f"Stale, shown as plain keys: 1-{LAST}") in frame_findings(face(), bpy.context.scene)


def test_under_live_a_value_without_keyframes_costs_no_stored_frame(loop):
    def stored():
        return face().muscle_rig.frame_store["content_id"]

    face().muscle_rig.live, before, jaw = True, stored(), keys_of(face())["jawOpen"]
    rest(loop)
    jaw.value = 0.3
    loop.turn()
    assert ("INFO", f"Simulated: 1-{LAST}") not in (findings := frame_findings(face(), bpy.context.scene))
    assert any(text.startswith("Being checked") for _, text in findings)
    loop.until(lambda: live_offsets.is_shown(face()))  # so the worker is ready, and could have solved frames
    rest(loop)
    assert frame_findings(face(), bpy.context.scene) == [
        ("INFO", f"Changed, left to Live: 1-{LAST}"),
        ("INFO", "Insert a keyframe to have it simulated."),
    ]
    jaw.value = 0
    rest(loop)
    assert not frames_in_state(face(), "0") and stored() == before
    nudge(face().data.shape_keys, 0.9)
    rest(loop)
    assert not frames_in_state(face(), "0") and stored() != before


@pytest.mark.parametrize("seed", range(4))
def test_changes_cover_every_time_at_which_a_curve_differs(scene, seed):
    random, times = np.random.default_rng(seed), np.arange(-20, 320, 0.25)
    scene.collection.objects.link(obj := bpy.data.objects.new("Moved", None))
    move(obj, "location", {frame: random.normal() for frame in range(0, 300, 5)})
    [curve], covered = curves(obj), []
    curve.extrapolation = ("CONSTANT", "LINEAR")[seed % 2]
    animation, points = Animation(bpy.context.evaluated_depsgraph_get()), curve.keyframe_points
    edits = (
        lambda point: setattr(point, "co_ui", point.co + type(point.co)(random.normal(size=2) * (4, 1))),
        lambda point: points.remove(point),
        lambda point: points.insert(random.uniform(-10, 310), random.normal()),
        lambda point: setattr(point, "interpolation", random.choice(["CONSTANT", "LINEAR", "BACK"])),
        lambda point: [setattr(other, "back", random.uniform(0, 3)) for other in points[:30]],
    )
    for number in range(50):
        before = np.array([*map(curve.evaluate, times)])
        edits[number % 5](points[random.choice([0, -1, *random.integers(len(points), size=6)])])
        curve.update()
        is_covered = animation.changes().widened(0.01, 0.01).holds(times)
        assert (is_covered | (before == [*map(curve.evaluate, times)])).all()
        covered.append(is_covered.mean())
    assert np.median(covered) < 0.15
