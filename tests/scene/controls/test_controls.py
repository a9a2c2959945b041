"""Controls, against drivers whose derivatives we know."""

import bpy
import numpy as np
import pytest

import characters as c
from heads import add_object, procedural_head
from muscle_rig.core.errors import RigError
from muscle_rig.scene.controls.finding import control_values, find_controls, pose_at, pose_derivatives, set_controls
from muscle_rig.scene.face.reading import read_face

pytestmark = pytest.mark.usefixtures("scene")


class Rig:
    def __init__(self, parts):
        self.face, self.binding = read_face(parts)
        self.controls = find_controls(parts, self.binding)
        self.names = [control.name for control in self.controls]
        self.arguments = parts, self.binding, self.controls

    def values(self, changes):
        assert set(changes) <= set(self.names)
        return np.array([changes.get(name, value) for name, value in zip(self.names, control_values(self.controls))])

    def weights(self, changes):
        return self.named(pose_at(*self.arguments, self.values(changes)).weights)

    def derivatives(self, changes, control):
        return self.named(pose_derivatives(*self.arguments, self.values(changes)).weights[self.names.index(control)])

    def named(self, weights):
        return pytest.approx({key: w for key, w in zip(self.face.key_names, weights) if w}, abs=2e-4)

    def extra(self):
        return {name for name in self.names if name not in self.face.key_names}


def value_of(obj, key):
    return obj.data.shape_keys, f'key_blocks["{key}"].value'


def test_plain_keys_are_the_controls_and_namesakes_are_set_together():
    parts = c.separate_head()
    keys = c.keys_of(parts[0])
    keys["cheekPuff"].mute = True
    keys["mouthPucker"].slider_min = -1
    rig = Rig(parts)
    assert rig.names == [name for name in rig.face.key_names if name != "cheekPuff"]
    assert rig.weights({"jawOpen": 2, "mouthPucker": -0.5}) == {"jawOpen": 1, "mouthPucker": -0.5}
    assert rig.derivatives({}, "jawOpen") == {"jawOpen": 1}
    set_controls(rig.controls, rig.values({"jawOpen": 0.25}))
    assert keys["jawOpen"].value == c.keys_of(parts[3])["jawOpen"].value == 0.25


def test_a_corrective_is_no_control_but_has_its_derivative():
    obj = add_object(procedural_head())
    by_the_object = obj, 'data.shape_keys.key_blocks["mouthPucker"].value'
    c.drive(c.keys_of(obj)["mouthClose"], "value", "a * b", a=value_of(obj, "jawOpen"), b=by_the_object)
    rig = Rig([obj])
    assert sorted(rig.names) == sorted(set(rig.face.key_names) - {"mouthClose"})
    pose = {"jawOpen": 1.0, "mouthPucker": 0.4}
    assert rig.weights(pose) == pose | {"mouthClose": 0.4}
    assert rig.derivatives(pose, "jawOpen") == {"jawOpen": 1, "mouthClose": 0.4}
    assert rig.derivatives(pose, "mouthPucker") == {"mouthPucker": 1, "mouthClose": 1}


def test_custom_properties_through_a_chain():
    armature, parts = c.rigged_head()
    head, name = armature.pose.bones[c.HEAD], 'a "puff".x'
    head[name], armature.data["middle"] = 0.0, 0.0
    head.id_properties_ui(name).update(min=0, max=10)
    c.drive(armature.data, '["middle"]', "p / 10", p=(armature, f'pose.bones["{c.HEAD}"]["a \\"puff\\".x"]'))
    c.drive(c.keys_of(parts[0])["cheekPuff"], "value", "m * m", m=(armature.data, '["middle"]'))
    rig, control = Rig(parts), f"{c.HEAD}: {name}"
    found = rig.controls[rig.names.index(control)]
    assert (found.minimum, found.maximum) == (0, 10)
    assert rig.weights({control: 5}) == {"cheekPuff": 0.25}
    assert rig.derivatives({control: 5}, control) == {"cheekPuff": 0.1}


def test_a_slider_bone_gives_only_the_channel_that_is_read():
    obj, board = add_object(procedural_head()), c.add_armature()
    limit = board.pose.bones[c.BROW].constraints.new("LIMIT_LOCATION")
    limit.owner_space, limit.use_min_y, limit.use_max_y, limit.max_y = "LOCAL", True, True, 0.02
    c.drive(c.keys_of(obj)["jawOpen"], "value", "50 * y", y=(board, c.BROW, "LOC_Y"))
    c.drive(c.keys_of(obj)["cheekPuff"], "value", "x", x=(board, f'pose.bones["{c.JAW}"].location.x'))
    rig, control = Rig([obj]), f"{c.BROW}: location[1]"
    assert rig.extra() == {control, f"{c.JAW}: location[0]"}
    assert rig.weights({control: 0.01}) == {"jawOpen": 0.5}
    derivatives = pose_derivatives(*rig.arguments, rig.values({})).weights
    assert derivatives[rig.names.index(control), 0] == pytest.approx(50, rel=1e-3)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_the_jaw_bones_derivatives_predict_what_blender_shows(mode):
    armature, parts = c.rigged_head()
    jaw, brow = armature.pose.bones[c.JAW], armature.pose.bones[c.BROW]
    jaw.rotation_mode, jaw.lock_location = mode, (True, False, True)
    brow.lock_location = brow.lock_rotation = (True,) * 3
    armature.pose.bones[c.HEAD].rotation_euler.z = 0.5
    rig = Rig(parts)
    turns = [f"rotation_euler[{i}]" if mode == "XYZ" else f"rotation_quaternion[{i + 1}]" for i in range(3)]
    assert rig.extra() == {f"{c.JAW}: {field}" for field in ("location[1]", *turns)}

    values = rig.values({f"{c.JAW}: {turns[0]}": 0.2, "mouthPucker": 0.5, "jawOpen": 0.2})
    step = np.random.default_rng(0).uniform(0, 0.004, len(values)) * [control.span for control in rig.controls]
    pose, derivatives = pose_at(*rig.arguments, values), pose_derivatives(*rig.arguments, values)
    predicted = rig.face.positions(
        pose.weights + step @ derivatives.weights, pose.bones + np.tensordot(step, derivatives.bones, 1)
    )
    set_controls(rig.controls, values)
    before = c.shown(parts)
    set_controls(rig.controls, values + step)
    after = c.shown(parts)
    assert np.abs(c.moved(pose.to_world, predicted) - after).max() < 0.02 * np.abs(after - before).max()


def test_a_constrained_or_driven_bone_leads_to_what_moves_it(scene):
    armature, parts = c.rigged_head()
    handle = bpy.data.objects.new("Handle", None)
    scene.collection.objects.link(handle)
    handle.lock_location, handle.lock_rotation = (True,) * 3, (False, True, True)
    armature.pose.bones[c.BROW].constraints.new("COPY_ROTATION").target = handle
    jaw = armature.pose.bones[c.JAW]
    jaw.lock_location = jaw.lock_rotation = (True,) * 3
    c.drive(jaw, "rotation_euler", "0.3 * k", 0, k=value_of(parts[0], "mouthFunnel"))
    rig = Rig(parts)
    assert rig.extra() == {"Handle: rotation_euler[0]"}
    derivatives = pose_derivatives(*rig.arguments, rig.values({})).bones
    turn = derivatives[rig.names.index("mouthFunnel"), rig.face.bone_names.index(c.JAW), :, :3]
    assert np.linalg.norm(turn) == pytest.approx(0.3 * np.sqrt(2), rel=1e-3)


def test_broken_circular_and_muted_drivers():
    obj = add_object(procedural_head())
    keys = c.keys_of(obj)
    c.drive(keys["jawOpen"], "value", "a", a=(obj, '["gone"]'))
    c.drive(keys["cheekPuff"], "value", "a", a=value_of(obj, "cheekPuff"))
    c.drive(keys["mouthPress"], "value", "a", a=(bpy.context.scene, "frame_current"))
    c.drive(keys["mouthClose"], "value", "1").mute = True
    rig = Rig([obj])
    assert set(rig.names) == set(rig.face.key_names) - {"jawOpen", "cheekPuff", "mouthPress"}


def test_keyframed_controls_can_be_probed_and_the_scene_is_restored(scene):
    armature, parts = c.rigged_head()
    keys, jaw = c.keys_of(parts[0]), armature.pose.bones[c.JAW]
    c.drive(keys["mouthClose"], "value", "a * r", a=value_of(parts[0], "mouthPucker"), r=(armature, c.JAW, "ROT_X"))
    keys["mouthPucker"].value, jaw.rotation_euler.x = 0.3, 0.1
    keys["mouthPucker"].keyframe_insert("value", frame=1)
    jaw.keyframe_insert("rotation_euler", frame=1)
    scene.frame_set(1)
    rig, before = Rig(parts), c.shown(parts)
    pose = {"mouthPucker": 0.8, f"{c.JAW}: rotation_euler[0]": 0.5}
    assert rig.weights(pose) == {"mouthPucker": 0.8, "mouthClose": 0.4}
    assert rig.derivatives(pose, "mouthPucker") == {"mouthPucker": 1, "mouthClose": 0.5}
    assert keys["mouthClose"].value == pytest.approx(0.03)
    assert np.array_equal(c.shown(parts), before)


def test_the_scene_is_restored_after_a_failure():
    parts = c.separate_head()
    c.drive(c.keys_of(parts[3])["jawOpen"], "value", "a / 2", a=value_of(parts[0], "jawOpen"))
    rig, before = Rig(parts), c.shown(parts)
    with pytest.raises(RigError, match="Animate them alike"):
        rig.derivatives({"jawOpen": 0.5}, "jawOpen")
    assert np.array_equal(c.shown(parts), before)
