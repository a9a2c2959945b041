import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest

import heads
from core.worker import toy_jobs
from muscle_rig.core.errors import RigError
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from muscle_rig.core.worker import jobs, sharing
from muscle_rig.core.worker.process import in_worker
from rigs import pose_of, rigged


def patiently(steps):
    while True:
        try:
            yield next(steps)
        except StopIteration as stop:
            return stop.value
        time.sleep(0.02)


def soon(condition):
    return any(condition() or time.sleep(0.02) for _ in range(500))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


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


def test_closing_the_steps_ends_the_worker_and_its_threads_even_in_a_flood(started):
    threads, heard = threading.active_count(), []
    steps = in_worker(toy_jobs.tell, 10**9, heard.append)
    while len(heard) < 2000:
        next(steps)
        time.sleep(0.02)
    assert started[0].poll() is None
    steps.close()
    assert started[0].poll() is not None
    assert soon(lambda: threading.active_count() <= threads)


def test_a_worker_that_dies_before_it_has_read_its_arguments_is_reported(started):
    steps = in_worker(toy_jobs.echo, [np.zeros(10**6)])
    next(steps)
    started[0].kill()
    with pytest.raises(RigError, match="worker process stopped"):
        finish(patiently(steps))


def test_a_job_that_crashes_is_reported_after_its_last_calls(capfd):
    heard = []
    with pytest.raises(RigError, match="stopped with code 1;"):
        finish(patiently(in_worker(toy_jobs.crash, 50, heard.append)))
    assert heard == list(range(50))
    assert "ZeroDivisionError" in capfd.readouterr().err


def test_thousands_of_round_trips_keep_their_order():
    calls = []

    def ask(number):
        calls.append(("ask", number))
        return np.full(number % 5, number)

    total = finish(in_worker(toy_jobs.converse, 3000, ask, lambda number: calls.append(("tell", number))))
    assert calls == [(kind, number) for number in range(3000) for kind in ("tell", "ask")]
    assert total == sum(number % 5 * number for number in range(3000))


def test_calls_that_return_nothing_are_not_waited_for_and_a_step_takes_only_some(started):
    heard = []
    steps = in_worker(toy_jobs.tell, 100, lambda number: (heard.append(number), time.sleep(0.002)))
    next(steps)
    assert started[0].wait(60) == 0 and not heard
    while not heard:
        next(steps)
    assert len(heard) < 100
    assert finish(steps) == 100 and heard == list(range(100))


def test_a_flood_of_calls_arrives_whole():
    heard = []
    assert finish(patiently(in_worker(toy_jobs.tell, 5000, heard.append))) == 5000
    assert heard == list(range(5000))


def test_arrays_of_any_layout_and_size_cross_unchanged():
    table, line_ends = np.arange(24.0).reshape(2, 3, 4), np.frombuffer(b"\r\n\x1a\n", np.uint8)
    arrays = [table, table.T, table.T[::2], table[0, 0, ::2], table[:0], table > 5, np.array(3), np.array(["ab", "c"])]
    arrays += [line_ends, np.broadcast_to(1.0, 5), np.arange(10**7, dtype=np.float32)]
    for there, here in zip(finish(patiently(in_worker(toy_jobs.echo, arrays))), arrays, strict=True):
        np.testing.assert_array_equal(there, here, strict=True)
        assert there.flags.writeable


def test_no_step_waits_for_a_worker_that_does_not_read(started, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import time; time.sleep(30)")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(in_worker(toy_jobs.echo, [np.zeros(10**7)])) as steps:
        assert [next(steps).task for _ in range(100)] == ["Starting"] * 100
        assert started[0].poll() is None


def test_what_a_worker_prints_goes_to_the_console_and_spoils_nothing(capfd, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('while Python starts', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    assert finish(patiently(in_worker(toy_jobs.chatter, str.upper))) == "WORD"
    console = []
    assert soon(lambda: console.append(capfd.readouterr().err) or "from a library" in "".join(console))
    assert "from Python" in "".join(console)


def test_the_worker_ends_when_blender_dies():
    script = (
        "import os; from core.worker import toy_jobs; from muscle_rig.core.worker.process import in_worker\n"
        "for progress in in_worker(toy_jobs.sleep, 60):\n"
        "    if progress.task.isdigit(): print(progress.task, flush=True); os._exit(7)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    ended = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, timeout=30)
    assert ended.returncode == 7 and soon(lambda: has_ended(int(ended.stdout)))


def test_a_shot_that_is_shared_among_workers_equals_one_run(started, monkeypatch):
    monkeypatch.setattr(sharing, "_LEAST_POSES", 2)
    monkeypatch.setattr(sharing, "get_num_threads", lambda: 2)
    rig, morphs = rigged()
    poses, alone = [pose_of(rig, mouthPucker=weight) for weight in np.linspace(0.2, 1, 5)], {}
    finish(jobs.simulate_each(rig, morphs, Settings(), poses, alone.__setitem__))
    shared = finish(sharing.solve_all(in_worker, rig, morphs, Settings(), poses))
    assert len(started) == 2
    np.testing.assert_allclose([own.offsets for own in shared], [own.offsets for own in alone.values()], atol=0.05)
