"""A stand-in that evaluates no mesh still has all that a pose is read from."""

import bpy
import numpy as np

from characters import HEAD, JAW, keys_of, rigged_head
from muscle_rig.scene.blender.timeline import stand_in


def test_it_agrees_with_the_scene_on_keys_drivers_bones_and_places(scene):
    armature, (skin, *_) = rigged_head()
    bones, keys = armature.pose.bones, keys_of(skin)
    for frame, amount in (1, 0.0), (9, 0.4):
        bones[JAW].rotation_euler.x = bones[HEAD].location.y = armature.location.z = amount
        keys["mouthPucker"].value = skin["smile"] = amount
        for owner, path in (bones[JAW], "rotation_euler"), (bones[HEAD], "location"), (armature, "location"):
            owner.keyframe_insert(path, frame=frame)
        keys["mouthPucker"].keyframe_insert("value", frame=frame)
        skin.keyframe_insert('["smile"]', frame=frame)

    def read(depsgraph):
        posed, values = armature.evaluated_get(depsgraph).pose.bones, skin.data.shape_keys.evaluated_get(depsgraph)
        matrices = [skin.evaluated_get(depsgraph).matrix_world, *(bone.matrix for bone in posed)]
        return np.r_[np.ravel(matrices), [key.value for key in values.key_blocks]]

    drivers = ("cheekPuff", armature, bones[JAW].path_from_id("rotation_euler") + "[0]"), ("jawOpen", skin, '["smile"]')
    for frame, (name, owner, path) in enumerate(drivers, 3):
        driver = keys[name].driver_add("value").driver
        driver.type, target = "SUM", driver.variables.new().targets[0]
        target.id, target.data_path = owner, path
        with stand_in([], scene, [skin]) as at:
            at(8)
            found = read(at(frame))
        scene.frame_set(frame)
        np.testing.assert_array_equal(found, read(bpy.context.evaluated_depsgraph_get()))
        assert 0 < keys[name].value < 0.4
