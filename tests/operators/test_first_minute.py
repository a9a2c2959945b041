"""The staged sample face, Try It, and what keeps the first Build and Simulate short."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Vector

import heads
from characters import HEAD, drive, keys_of, rigged_head
from muscle_rig.core.capture.gestures import find_gestures
from muscle_rig.core.face.sample_head import read_head
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.core.worker import kernels
from muscle_rig.core.worker.process import in_worker
from muscle_rig.scene.face.lightening import lightened
from muscle_rig.scene.face.parts import find_parts
from muscle_rig.scene.rig import compiling
from muscle_rig.scene.session import session
from operators.shots import evaluated, ops, snapshot
from sample_scenes.objects import activate
from tools.shared_data import keyed_face


def played(*readers):
    """Each one's values over the scene's frames."""
    scene, rows = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1, 2):
        scene.frame_set(frame)
        rows.append([read() for read in readers])
    return np.transpose(rows)


def weight(obj, name):
    return lambda: keys_of(obj)[name].value


def depth(finger, face):
    """How far its tip is under the skin, in the face's own units."""
    tip, end = (face.matrix_world.inverted() @ finger.matrix_world @ Vector((0, 0, z)) for z in (0, 0.05))
    return (face.ray_cast(end, tip - end)[1] - tip).dot((end - tip).normalized())


def test_a_script_gets_the_bare_sample_face(scene):
    scene.cursor.location = 1, 2, 3
    ops.add_sample_face()
    assert [obj.location[:] for obj in scene.objects] == [(1, 2, 3)] and not bpy.data.actions


def test_the_staged_face_is_clear_of_the_cube_and_acts(scene):
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    before = evaluated(cube)
    ops.add_sample_face(staged=True)
    face, (finger,) = bpy.context.object, bpy.context.object.muscle_rig.colliders.objects
    np.testing.assert_array_equal(evaluated(cube), before)
    assert evaluated(face)[:, 2].min() > before[:, 2].max() and find_parts(face) == [face]
    assert scene.camera and sum(obj.type == "LIGHT" for obj in scene.objects) == 3
    assert 0.005 < depth(finger, face) < 0.02
    face.modifiers.clear()
    names = "jawOpen", "browDownLeft", "browInnerUp", "mouthSmileRight"
    *weights, yaws = played(*(weight(face, name) for name in names), lambda: face.matrix_world.to_euler().z)
    assert np.ptp(weights, axis=1).min() > 0.3 and np.ptp(yaws) > 0.4


def test_an_animated_scene_keeps_its_camera_and_its_frames(scene):
    bpy.ops.object.camera_add()
    scene.camera = camera = bpy.context.object
    camera.keyframe_insert("location", frame=1)
    ops.add_sample_face(staged=True)
    assert (scene.camera, scene.frame_end) == (camera, 250)


def test_keys_without_telling_names_are_found_by_their_motion():
    head = read_head()
    triangles = np.r_[head.quads[:, :3], head.quads[:, [0, 2, 3]]]
    names = {f"Key {number}": name for number, name in enumerate(head.keys)}
    survey = survey_face(keyed_face(head.vertices, triangles, np.array(list(head.keys.values())), names))
    found = {gesture: {names[key] for key in keys} for gesture, keys in find_gestures(list(names), survey, ()).items()}
    expected = {"open": "jawOpen", "pucker": "mouthPucker", "smile": "mouthSmileLeft", "frown": "browDownRight"}
    assert all(key in found[gesture] for gesture, key in (expected | {"raise": "browInnerUp"}).items()), found
    assert found["blink"] == {"eyeBlinkLeft", "eyeBlinkRight"}


def test_try_it_makes_a_face_with_any_names_act_and_says_what_it_lacks(scene, capfd):
    head = heads.procedural_head()
    face = heads.add_object(replace(head, key_names=tuple(f"k{n}" for n in range(len(head.key_names)))))
    face.rotation_euler, face.scale = (1.2, 0, 0.5), (30, 30, 30)
    ops.try_it()
    assert "No keys were found to frown" in capfd.readouterr().out
    (finger,) = face.muscle_rig.colliders.objects
    assert 0.005 < depth(finger, face) < 0.02
    keys = (weight(face, f"k{head.key_names.index(name)}") for name in ("jawOpen", "mouthSmileLeft", "browInnerUp"))
    assert np.ptp(played(*keys, lambda: face.delta_rotation_euler.y), axis=1).min() > 0.25
    with pytest.raises(RuntimeError, match="animated already"):
        ops.try_it()


def test_try_it_keyframes_controls_and_the_head_bone(scene):
    armature, (skin, *_) = rigged_head()
    keys_of(skin)["mouthSmileLeft"].name = "Mouth_Smile.L"
    armature["smile"] = 0.0
    armature.update_tag()
    drive(keys_of(skin)["Mouth_Smile.L"], "value", "x / 2", x=(armature, '["smile"]'))
    activate(skin)
    ops.try_it()
    smiles, turns = played(weight(skin, "Mouth_Smile.L"), lambda: armature.pose.bones[HEAD].matrix.to_euler().z)
    assert smiles.max() > 0.4 and np.ptp(turns) > 0.4


def test_try_it_refuses_keys_that_it_cannot_keyframe_and_changes_nothing(scene):
    face = heads.add_object(heads.procedural_head())
    for key in keys_of(face)[1:]:
        drive(key, "value", "0")
    before = snapshot()
    with pytest.raises(RuntimeError, match="Mute their drivers"):
        ops.try_it()
    assert snapshot() == before


def test_work_waits_for_the_compiler_and_says_that_it_runs_once(scene):
    assert not session.compilers, "a Blender without a window starts none"
    share = (kernels.SURVEY,)
    kernels._stamp(*share).unlink(missing_ok=True)
    session.compilers[share] = in_worker(kernels.compile_groups, share)
    assert {progress.task for progress in compiling.compiled(*share)} == {"Compiling, only this once"}
    assert kernels.is_cached(*share)


def test_a_subdivision_stays_on_while_something_may_follow_it(scene):
    ops.add_sample_face()
    face, other = bpy.context.object, bpy.data.objects.new("Other", None)
    other.parent, subdivision = face, face.modifiers[0]
    with lightened([face]):
        assert not subdivision.show_viewport
    other.constraints.new("SHRINKWRAP").target = face
    with lightened([face]):
        assert subdivision.show_viewport
