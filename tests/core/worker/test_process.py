import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import heads
from muscle_rig.core.errors import RigError
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from muscle_rig.core.worker import jobs, sharing
from muscle_rig.core.worker.process import in_worker
from rigs import pose_of, rigged


@pytest.fixture
def started(monkeypatch):
    """The processes that the test starts."""
    processes, popen = [], subprocess.Popen

    def start(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    return processes


def patiently(steps):
    while True:
        try:
            yield next(steps)
        except StopIteration as stop:
            return stop.value
        time.sleep(0.02)


def test_a_worker_gives_what_the_job_gives_here():
    there = finish(patiently(in_worker(jobs.survey, heads.procedural_head(), {}, None)))
    here = finish(jobs.survey(heads.procedural_head(), {}, None))
    np.testing.assert_allclose(there.features.positions, here.features.positions, atol=1e-6)
    np.testing.assert_array_equal(there.roles, here.roles)


def test_its_refusal_arrives_as_it_was_worded():
    face = replace(heads.procedural_head(), neutral=heads.procedural_head().neutral * np.nan)
    with pytest.raises(RigError) as here:
        finish(jobs.survey(face, {}, None))
    with pytest.raises(RigError) as there:
        finish(patiently(in_worker(jobs.survey, face, {}, None)))
    assert str(there.value) == str(here.value)


def test_closing_the_steps_ends_the_worker_and_deletes_its_files(started):
    steps = in_worker(jobs.survey, heads.procedural_head(), {}, None)
    next(steps)
    folder = Path(started[0].args[-1])
    assert started[0].poll() is None and folder.exists()
    steps.close()
    assert started[0].poll() is not None and not folder.exists()


def test_a_worker_that_dies_is_reported(started):
    steps = in_worker(jobs.survey, heads.procedural_head(), {}, None)
    next(steps)
    started[0].kill()
    with pytest.raises(RigError, match="worker process stopped"):
        finish(patiently(steps))


def test_a_shot_that_is_shared_among_workers_equals_one_run(started, monkeypatch):
    monkeypatch.setattr(sharing, "_LEAST_POSES", 2)
    monkeypatch.setattr(sharing, "get_num_threads", lambda: 2)
    rig, morphs = rigged()
    poses, alone = [pose_of(rig, mouthPucker=weight) for weight in np.linspace(0.2, 1, 5)], {}
    finish(jobs.simulate_each(rig, morphs, Settings(), poses, alone.__setitem__))
    shared = finish(sharing.solve_all(in_worker, rig, morphs, Settings(), poses))
    assert len(started) == 2
    np.testing.assert_allclose([own.offsets for own in shared], [own.offsets for own in alone.values()], atol=0.05)
