"""Transfer in the real Blender. Most targets have the source's topology, so their keys are known."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest

from characters import JAW, drive, keys_of, local, rigged_head, set_keys, shown, transform
from core.face import variants
from heads import add_object, procedural_head, procedural_part_vertices
from muscle_rig.scene.face import feature_handles
from operators.shots import VISIBLE, correction, key_points, ops, size, snapshot
from sample_scenes.objects import activate, add_keyed_object, animate

HEAD = procedural_head()


def add_bare(face=HEAD, name="Target"):
    return add_keyed_object(name, face.neutral, face.triangles.tolist(), {})


def displacement(obj, name):
    return key_points(keys_of(obj)[name]) - key_points(keys_of(obj)[name].relative_key)


@pytest.fixture
def source(scene):
    return add_object(HEAD, "Source")


@pytest.fixture
def target(source):
    obj = add_bare()
    obj.matrix_world = transform((1, 0, 0), (0.3, 0, 1), (2, 2, 2))
    return obj


def test_names_sliders_and_driven_correctives_come_along(source, target):
    own = keys_of(source)
    own["cheekPuff"].name = odd = 'puff "both", [x]'
    own[odd].slider_max, own[odd].slider_min = 3, 2
    inputs = {"a": (source.data.shape_keys, own[odd].path_from_id("value"))}
    drive(own["mouthClose"], "value", "a * b / 4", b=(source, 'data.shape_keys.key_blocks["jawOpen"].value'), **inputs)
    drive(own["mouthPress"], "value", "x", x=(source, "location.x"))
    ops.transfer(source="Source")

    keys = keys_of(target)
    assert keys.keys() == own.keys() and (keys[odd].slider_min, keys[odd].slider_max) == (2, 3)
    np.testing.assert_allclose(displacement(target, "jawOpen"), HEAD.key(0), atol=1e-5)
    keys["jawOpen"].value, keys[odd].value, source.location.x = 0.5, 2, 0.5
    bpy.context.view_layer.update()
    assert (keys["mouthClose"].value, keys["mouthPress"].value, own["mouthClose"].value) == (0.25, 0, 0)


def test_keys_are_chosen_and_replaced_only_if_asked(source, target):
    target.shape_key_add(name="Basis")
    target.shape_key_add(name="jawOpen").data[0].co.z += 1
    on_top = target.shape_key_add(name="on top", from_mix=False)
    on_top.relative_key = keys_of(target)["jawOpen"]
    before = [displacement(target, name) for name in ("jawOpen", "on top")]
    ops.transfer(source="Source", only="jawOpen, EYE*")
    assert keys_of(target).keys() == ["Basis", "jawOpen", "on top", "eyeBlinkLeft", "eyeBlinkRight"]
    np.testing.assert_array_equal(displacement(target, "jawOpen"), before[0])
    with pytest.raises(RuntimeError, match="Turn on Replace"):
        ops.transfer(source="Source", only="jawOpen")
    ops.transfer(source="Source", only="jawOpen", replace=True)
    np.testing.assert_allclose(displacement(target, "jawOpen"), HEAD.key(0), atol=1e-5)
    np.testing.assert_allclose(displacement(target, "on top"), before[1], atol=1e-6)


def test_linked_keys_play_the_animation_of_the_selected_source(source, target, scene):
    animate(source, {1: {}, 5: {"mouthPucker": 0.75}})
    source.select_set(True)
    ops.transfer(link=True)
    scene.frame_set(5)
    assert keys_of(target)["mouthPucker"].value == 0.75


def test_a_pose_by_bones_becomes_a_key_without_the_motion_of_the_head(scene):
    armature, parts = rigged_head()
    parts[0].modifiers.new("Subdivision", "SUBSURF")
    target = add_bare(replace(HEAD, neutral=HEAD.neutral + np.array([1, 0, 0])))
    armature.pose.bones[JAW].rotation_euler.x = 0.15
    set_keys(parts, mouthSmileLeft=1)
    parts[0].modifiers["Subdivision"].show_viewport = False
    skin = procedural_part_vertices()["skin"]
    expected = shown(parts[:1]) - HEAD.neutral[skin]
    parts[0].modifiers["Subdivision"].show_viewport, armature.rotation_euler.z = True, 1
    ops.transfer(source="skin", what="POSE")
    assert np.linalg.norm(displacement(target, "skin pose 1")[skin] - expected) < 0.05 * np.linalg.norm(expected)
    assert parts[0].modifiers["Subdivision"].show_viewport and armature.pose.bones[JAW].rotation_euler.x > 0.1


def test_a_frame_range_becomes_an_animation(source, target, scene):
    animate(source, {1: {"jawOpen": 0.5}, 3: {"mouthPucker": 1}})
    source.modifiers.new("Any deformer", "SMOOTH")
    scene.frame_set(9)
    ops.transfer(source="Source", what="ANIMATION", frame_start=1, frame_end=3)
    assert scene.frame_current == 9
    for frame in 1, 2, 3:
        scene.frame_set(frame)
        own, got = (local(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())) for obj in (source, target))
        np.testing.assert_allclose(got, own, atol=2e-5)


def test_separate_teeth_follow_and_the_result_simulates_with_the_source_inside_it(source, scene):
    giant = variants.warped(HEAD, lambda points: 10 * (points - (0, 0.12, 0)))
    parts = {
        name: add_bare(variants.cut(giant, np.isin(np.arange(len(HEAD.neutral)), vertices)), name)
        for name, vertices in procedural_part_vertices().items()
    }
    activate(parts["skin"])
    ops.transfer(source="Source", only="jawOpen, mouthPucker, eye*")
    assert [name for name, part in parts.items() if part.data.shape_keys] == ["skin", "lower_teeth"]
    animate(parts["skin"], {1: {"jawOpen": 0.5, "mouthPucker": 1}})
    scene.frame_set(1)
    expected = (giant.neutral + giant.key(0) / 2)[procedural_part_vertices()["lower_teeth"]]
    np.testing.assert_allclose(shown([parts["lower_teeth"]]), expected, atol=0.005)
    ops.run_all(quality="DRAFT", frame_start=1, frame_end=1)
    assert size(correction(parts["skin"], 1)) > 10 * VISIBLE


def test_feature_points_are_found_placed_mirrored_saved_and_loaded(source, target, tmp_path):
    ops.edit_feature_points(source="Source")
    assert not feature_handles.moved_points(target)
    np.testing.assert_allclose(feature_handles.local_points(target)["nose_tip"], (0, -0.042, -0.031), atol=0.003)
    corner = np.array([0.027, -0.012, -0.066])
    ops.place_feature_points(point="mouth_corner.L", location=(np.array(target.matrix_world) @ [*corner, 1])[:3])
    ops.mirror_feature_points()
    np.testing.assert_allclose(feature_handles.moved_points(target)["mouth_corner.R"], corner * (-1, 1, 1), atol=2e-4)

    saved, path = feature_handles.local_points(target), tmp_path / "points.json"
    ops.save_feature_points(filepath=str(path))
    ops.reset_feature_points()
    ops.load_feature_points(filepath=str(path))
    np.testing.assert_equal(feature_handles.moved_points(target), saved)

    bpy.data.objects.remove(feature_handles.handles(target)["chin"])
    with pytest.raises(RuntimeError, match="missing: chin"):
        ops.transfer(source="Source")
    content = json.loads(path.read_text())
    del content["feature_points"]["nasion"]
    for text, message in (json.dumps(content), "missing from .*: nasion"), ("[1]", "damaged"), ("", "line 1"):
        path.write_text(text)
        with pytest.raises(RuntimeError, match=message):
            ops.load_feature_points(filepath=str(path))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"what": "POSE"}, "The sample face has no pose"),
        ({"source": "Nobody"}, "no object"),
        ({"source": "Target"}, "both the source and the target"),
        ({"source": "Bare"}, "has no shape keys"),
        ({"source": "Source", "only": "tail*"}, "no shape key like"),
        ({"source": "Source", "what": "POSE"}, "is at rest"),
        ({"source": "Source", "what": "ANIMATION", "frame_start": 1, "frame_end": 2000}, "the limit is 1,000"),
    ],
)
def test_bad_arguments_are_refused_and_change_nothing(source, target, arguments, message):
    add_bare(name="Bare")
    activate(target)
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        ops.transfer(**arguments)
    assert snapshot() == before


@pytest.mark.parametrize("add", ["primitive_cube_add", "primitive_torus_add"])
def test_what_is_no_face_gets_no_keys(source, add):
    getattr(bpy.ops.mesh, add)(location=(5, 0, 0))
    with pytest.raises(RuntimeError, match="does not look like a face"):
        ops.transfer(source="Source")
    assert bpy.context.active_object.data.shape_keys is None


def test_without_a_source_the_sample_face_gives_its_keys_and_does_not_stay(target):
    names = bpy.data.objects.keys(), bpy.data.meshes.keys(), bpy.data.materials.keys()
    ops.transfer(only="jawOpen")
    assert keys_of(target).keys() == ["Basis", "jawOpen"] and len(bpy.data.shape_keys) == 2  # and the unused source's
    assert (bpy.data.objects.keys(), bpy.data.meshes.keys(), bpy.data.materials.keys()) == names
