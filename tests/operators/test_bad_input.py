"""Each gets its own error, and changes nothing."""

import bpy
import numpy as np
import pytest

from characters import keys_of
from muscle_rig.core.anatomy import memory
from muscle_rig.scene.data.rig_formats import RIG
from muscle_rig.scene.session import session
from operators.shots import PUCKER, VISIBLE, correction, ops, size, snapshot, stale_frames


def refused(operator, message, **arguments):
    bpy.context.view_layer.update()
    before = snapshot()
    with pytest.raises(RuntimeError, match=message) as raised:
        operator(**arguments)
    assert "Traceback" not in str(raised.value)
    assert snapshot() == before


@pytest.mark.parametrize("name", ["build", "precompute", "simulate", "run_all", "remove", "check_face"])
def test_no_active_object_and_a_non_mesh(scene, name):
    refused(getattr(ops, name), "no active object")
    bpy.ops.object.camera_add()
    refused(getattr(ops, name), "not a mesh")


def test_a_cube_without_keys_and_with_them(scene):
    bpy.ops.mesh.primitive_cube_add()
    refused(ops.build, "does not look like a face: its skin has only 8 vertices")
    cube = bpy.context.object
    cube.shape_key_add()
    cube.shape_key_add().data[0].co.x += 0.5
    refused(ops.build, "face")


@pytest.mark.parametrize("key", ["Basis", "mouthPucker"])
def test_coordinates_that_are_not_numbers(plain, key):
    keys_of(plain)[key].data[7].co.x = np.nan
    refused(ops.build, "not (a )?numbers?")


def test_edit_mode(plain):
    bpy.ops.object.mode_set(mode="EDIT")
    refused(ops.build, "Edit Mode")


@pytest.mark.parametrize("name", ["precompute", "simulate", "show_anatomy"])
def test_before_build(plain, name):
    refused(getattr(ops, name), "Press Build first")


def test_a_mesh_edited_after_build(face):
    keys_of(face)["Basis"].data[7].co.x += 0.001
    face.data.update()
    assert stale_frames(face) == [1, 2, 3, 4]
    refused(ops.simulate, "edited after Build")


def test_a_mesh_with_more_vertices_than_at_build(face):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert size(correction(face, PUCKER)) == 0
    refused(ops.simulate, "edited after Build")


def test_frames_backwards_or_too_many(face):
    refused(ops.simulate, "comes before", frame_start=5, frame_end=2)
    refused(ops.simulate, "at most 100,000 frames", frame_start=0, frame_end=1_000_000)


def test_a_deleted_vertex_group(face):
    face.muscle_rig.stiffness_group = "gone"
    refused(ops.simulate, 'no vertex group "gone"')


def test_a_deleted_part(skin):
    bpy.data.objects.remove(bpy.data.objects["eyes"])
    refused(ops.simulate, "was deleted")
    ops.remove()
    assert not bpy.data.node_groups


def test_a_rig_from_a_newer_version(face):
    face.muscle_rig.stored_rig["format_version"] = RIG.version + 1
    refused(ops.simulate, "newer Muscle Rig")
    refused(ops.build, "newer Muscle Rig")


def test_a_damaged_rig_is_mended_by_building_again(face):
    session.loaded.clear()
    face.muscle_rig.stored_rig.attributes["bytes_3"].data[5].value ^= 1
    refused(ops.simulate, "damaged")
    ops.build()
    assert size(correction(face, PUCKER)) > VISIBLE  # the rig is the same, so its frames still hold


def test_a_build_that_would_not_fit_in_memory(plain, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 2e9)
    before = snapshot()
    with pytest.raises(RuntimeError, match=r"would need about \d+\.\d GB of memory, and 2\.0 GB are free"):
        ops.build(quality="FILM")
    assert snapshot() == before
