"""Fixtures for every test."""

import pytest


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
