"""The plain faces' results, which every other form is held to."""

import pytest

import heads
from forms.trials import perform, run
from sample_scenes.before_and_after import empty_scene_with_add_on


def _plain(face):
    with empty_scene_with_add_on():
        obj = heads.add_object(face)
        perform([obj])
        return run([obj])


@pytest.fixture(scope="session")
def plain():
    return _plain(heads.procedural_head())


@pytest.fixture(scope="session")
def plain_body():
    return _plain(heads.makehuman())
