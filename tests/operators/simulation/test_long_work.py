"""A button's run, through a worker process. The bpy module has no event loop, so the events are given by hand."""

from contextlib import nullcontext

import bpy
import pytest

from muscle_rig.core.errors import RigError
from muscle_rig.operators import base
from muscle_rig.operators.rig.run_all import RunAll
from muscle_rig.operators.simulation.simulate import Simulate
from muscle_rig.scene.session import session
from muscle_rig.scene.simulation import shot
from operators.shots import (
    PUCKER,
    SMILE,
    VISIBLE,
    correction,
    frames_in_state,
    keyframe,
    ops,
    size,
    snapshot,
    solved_count,
)
from tools.event_loop import press


def test_a_worker_simulates_what_a_script_does_and_reports_progress(face):
    by_script = correction(face, PUCKER)
    ops.clear_frames()
    outcome, seen = press(Simulate)
    fractions = [progress.fraction for progress in seen]
    assert outcome == {"FINISHED"} and fractions == sorted(fractions) and fractions[-1] <= 1
    assert size(correction(face, PUCKER) - by_script) < 0.05 < size(by_script)


@pytest.mark.parametrize("task", ["Starting", "Reading frame"])
def test_esc_before_any_frame_is_finished_changes_nothing(face, task):
    ops.clear_frames()
    bpy.context.scene.frame_set(SMILE)
    before = snapshot()
    assert press(Simulate, lambda progress: progress.task.startswith(task), frame_end=5000)[0] == {"CANCELLED"}
    assert snapshot() == before and not session.pauses and not session.running


def test_esc_keeps_the_finished_frames_and_simulate_goes_on_from_there(face, capfd):
    keyframe(face, "jawOpen", 90, 1.0)
    ops.clear_frames()
    outcome, _ = press(
        Simulate,
        lambda progress: progress.task.startswith("Solving") and int(progress.task.split()[1]) > 3,
        frame_end=90,
    )
    finished = frames_in_state(face, "1")
    assert outcome == {"FINISHED"} and 3 <= len(finished) < 80 and finished == list(range(1, len(finished) + 1))
    assert size(correction(face, PUCKER)) > VISIBLE
    assert solved_count(capfd, frame_end=len(finished) + 2) == 2


@pytest.mark.parametrize("fails", [False, True])
def test_the_frame_on_screen_is_shown_first_and_outlives_esc_or_a_failure(plain, monkeypatch, fails):
    def solve_one(run, rig, morphs, settings, poses, keep):
        yield from solve_each(run, rig, morphs, settings, poses[:1], keep)
        while not (fails and is_shown()):
            yield session.running.progress
        raise RigError("The flesh blew up.")

    def is_shown(_=None):
        return bool(plain.modifiers) and frames_in_state(plain, "1") == [PUCKER]

    solve_each = shot.solve_each
    monkeypatch.setattr(shot, "solve_each", solve_one)
    monkeypatch.setattr(base, "in_worker", lambda job, *arguments: job(*arguments))
    bpy.context.scene.frame_set(PUCKER)
    with pytest.raises(RuntimeError, match="finished frames are kept") if fails else nullcontext():
        assert press(RunAll, lambda _: not fails and is_shown(), quality="DRAFT")[0] == {"FINISHED"}
    assert is_shown() and plain.muscle_rig.living and not session.running
