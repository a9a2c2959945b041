"""Fixtures for every test."""

import os

import pytest

# Tests that run side by side have a core each, and waiting threads must not spin on the other's.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="session", autouse=True)
def remembered_builds():
    """Building takes seconds and depends on its arguments alone, and most tests build one of a few faces."""
    from muscle_rig.core import packing, rig
    from muscle_rig.core.anatomy.template import MuscleTemplate
    from muscle_rig.core.face.survey import Survey

    build, built = rig.build, {}

    def remembering(survey, quality, muscles=()):
        given = survey, rig.TET_COUNTS[quality], muscles
        key = packing.fingerprint(given, tuple[Survey, int, tuple[MuscleTemplate, ...]])
        if key not in built:
            built[key] = yield from build(survey, quality, muscles)
        return built[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rig, "build", remembering)
        yield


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
