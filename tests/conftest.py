"""Fixtures for every test."""

import os
import subprocess
import sys
from ctypes.util import find_library

import pytest

# Tests that run side by side have a core each, and waiting threads must not spin on the other's.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}


def pytest_addoption(parser):
    parser.addoption("--handover", help="a folder in which one Blender after another leaves a shot for the next")


def pytest_runtest_setup(item):
    runs_openjd = item.name == "test_the_farm_job_equals_a_single_run"
    if runs_openjd and sys.platform == "win32" and not find_library("bcryptprimitives"):
        pytest.skip("OpenJD's runner needs bcryptprimitives.dll, which this Wine lacks")


@pytest.fixture(scope="session", autouse=True)
def remembered_builds(tmp_path_factory):
    """Building takes seconds and depends on its arguments alone, and most tests build one of a few faces."""
    from muscle_rig.core import packing
    from muscle_rig.core.anatomy import rig
    from muscle_rig.core.anatomy.morphs import Trial
    from muscle_rig.core.anatomy.template import MuscleTemplate
    from muscle_rig.core.face.survey import Survey
    from muscle_rig.core.files import written_whole
    from muscle_rig.core.worker import jobs

    build, try_keys, own = rig.build, jobs.try_keys, tmp_path_factory.getbasetemp()
    folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own  # all workers share it

    def remembered(steps, given, hint, result):
        path = folder / packing.fingerprint(given, hint)
        if not path.exists():
            made = yield from steps
            with written_whole(path) as file:
                packing.save(file, made, result)
        with path.open("rb") as file:
            return packing.load(file, result)

    def remembering(survey, quality, muscles=()):
        given = survey, rig.TET_COUNTS[quality], muscles
        return remembered(
            build(survey, quality, muscles), given, tuple[Survey, int, tuple[MuscleTemplate, ...]], rig.Rig
        )

    def remembering_trials(built, morphs, *more):
        return remembered(try_keys(built, morphs, *more), (built, *more), tuple[rig.Rig, list[int], bool], Trial)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rig, "build", remembering)
        patch.setattr(jobs, "try_keys", remembering_trials)
        yield


@pytest.fixture
def started(monkeypatch):
    """The processes that the test starts."""
    processes, popen = [], subprocess.Popen

    def start(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    return processes


@pytest.fixture
def scene():
    """An empty scene of the real Blender, with the add-on registered."""
    # Imported here so that the core's tests run without Blender.
    import bpy

    import muscle_rig

    bpy.ops.wm.read_factory_settings(use_empty=True)
    muscle_rig.register()
    yield bpy.context.scene
    # bpy 4.5 hangs at exit if an operator is left registered.
    muscle_rig.unregister()
