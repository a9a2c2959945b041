"""The steps that a button takes through a worker process. test_window.py presses the button itself."""

import time

import bpy
import numpy as np

from muscle_rig.core.worker.process import in_worker
from muscle_rig.operators.simulate import simulated
from muscle_rig.scene import frame_store, staleness
from muscle_rig.scene.rigged import load_morphs, load_rigged
from operators.shots import SMILE, add_ball, ops, snapshot


def steps_of(face):
    return simulated(load_rigged(face), load_morphs(face), bpy.context.scene, range(1, 5), in_worker)


def test_a_worker_simulates_what_a_script_does_and_reports_progress(face):
    add_ball(face, (0.3, 0, 0))
    steps, fractions = steps_of(face), []
    try:
        while True:
            fractions.append(next(steps).fraction)
            time.sleep(0.02)
    except StopIteration as stop:
        shot = stop.value
    assert fractions == sorted(fractions) and fractions[-1] <= 1
    ops.simulate()
    np.testing.assert_allclose(shot.offsets, frame_store.load_offsets(face), atol=5e-5)


def test_stopping_while_frames_are_read_or_solved_changes_nothing(face):
    ops.clear_frames()
    bpy.context.scene.frame_set(SMILE)
    before = snapshot()
    for task in ("Reading frame 3", "Starting"):
        steps = steps_of(face)
        next(progress for progress in steps if progress.task == task)
        steps.close()
        assert snapshot() == before
        assert staleness.is_watched()
