"""The studio's round: the rig is in an asset file, and two overrides of it are animated and simulated in a shot."""

import shutil

import bpy
import bmesh
import numpy as np
import pytest

import muscle_rig
from characters import BROW, JAW, drive
from muscle_rig.scene.rig.rigged import shot_faces
from muscle_rig.scene.simulation import catching_up, checking, status
from muscle_rig.scene.skin import attributes
from operators.renders import rendered
from operators.shots import (
    VISIBLE,
    correction,
    evaluated,
    frames_in_state,
    ops,
    override,
    reopen,
    save,
    size,
    solved_count,
    stale_frames,
)
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import activate
from tools.event_loop import as_in_a_window

FRAME, NAMES = 2, ("skin", "skin.001")


def add_instance(asset):
    """As File > Link does."""
    with bpy.data.libraries.load(str(asset), link=True, relative=True) as (_, wanted):
        wanted.collections = ["Character"]
    instance = bpy.data.objects.new("Character", None)
    instance.instance_type, instance.instance_collection = "COLLECTION", wanted.collections[0]
    bpy.context.scene.collection.objects.link(instance)
    activate(instance)
    return instance


def open_shot(folder):
    reopen(folder / "shot.blend", ("skin", None))
    bpy.context.scene.frame_set(FRAME)
    return [bpy.data.objects[name, None] for name in NAMES]


def depths(skin):
    data = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes[attributes.DEPTHS].data
    return np.array([own.vector for own in data])


def seen(skins):
    return np.array([(evaluated(skin), rendered(skin, FRAME), depths(skin)) for skin in skins])


def seen_without_add_on(folder):
    muscle_rig.unregister()
    try:
        return seen(open_shot(folder))
    finally:
        muscle_rig.register()


@pytest.fixture(scope="module")
def studio_files(character_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    with empty_scene_with_add_on():
        skin = reopen(character_files / "asset.blend", "skin")
        for keys in bpy.data.shape_keys:
            keys.animation_data_clear()
            if "mouthPucker" in keys.key_blocks:
                drive(keys.key_blocks["mouthPucker"], "value", "1000 * x", x=(skin.parent, BROW, "LOC_X"))
        skin.muscle_rig.wrinkles = 1
        asset = save(folder / "asset.blend")
        published = asset.read_bytes()

        bpy.ops.wm.read_homefile(use_empty=True)
        scene = bpy.context.scene
        scene.frame_start = scene.frame_end = FRAME
        save(folder / "shot.blend")
        linked = add_instance(asset).instance_collection
        bpy.ops.object.make_override_library()
        linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
        for number, name in enumerate(NAMES):
            armature = bpy.data.objects[name, None].parent
            armature.override_library.is_system_override, armature.location.x = False, number
            for bone, path, value in (BROW, "location", 0.001 - 0.0003 * number), (JAW, "rotation_euler", 0.02):
                getattr(armature.pose.bones[bone], path).x = value
                armature.pose.bones[bone].keyframe_insert(path, frame=FRAME)
        bpy.data.objects[NAMES[1], None].muscle_rig.wrinkles = 2
        ops.simulate_shot()
        scene.frame_set(FRAME)
        np.save(folder / "seen.npy", seen(bpy.data.objects[name, None] for name in NAMES))
        save(folder / "shot.blend")
        assert asset.read_bytes() == published
    return folder


@pytest.fixture
def studio(studio_files, scene, tmp_path):
    return shutil.copytree(studio_files, tmp_path / "studio")


def test_each_override_plays_and_renders_its_own_frames_with_and_without_the_add_on(studio, capfd):
    expected = np.load(studio / "seen.npy")
    assert size(expected[0, 1] - expected[1, 1]) > VISIBLE and expected[:, 2].any()
    np.testing.assert_array_equal(seen_without_add_on(studio), expected)
    skins = open_shot(studio)
    np.testing.assert_array_equal(seen(skins), expected)
    assert [skin.muscle_rig.wrinkles for skin in skins] == [1, 2]
    for skin in skins:
        activate(skin)
        assert size(correction(skin)) > VISIBLE and solved_count(capfd) == 0


def test_a_key_and_an_object_that_are_added_to_the_asset_cost_no_frame(studio):
    skin = reopen(studio / "asset.blend", "skin")
    key = skin.shape_key_add(name="new", from_mix=False)
    key.data[0].co.x, key.value = key.data[0].co.x + 0.001, 0
    hat = bpy.data.objects.new("Hat", None)
    hat.parent = skin.parent
    bpy.data.collections["Character"].objects.link(hat)
    save(studio / "asset.blend")
    skins = open_shot(studio)
    assert all("Hat" in " ".join(child.name for child in skin.parent.children) for skin in skins)  # Blender's resync
    assert [stale_frames(skin) for skin in skins] == [[], []]
    np.testing.assert_array_equal(seen(skins), np.load(studio / "seen.npy"))


def test_an_edit_of_the_assets_mesh_shows_the_plain_keys_and_asks_for_build(studio):
    skin, mesh = reopen(studio / "asset.blend", "skin"), bmesh.new()
    mesh.from_mesh(skin.data)
    bmesh.ops.poke(mesh, faces=list(mesh.faces)[:10])
    mesh.to_mesh(skin.data)
    save(studio / "asset.blend")
    skins, remedy = open_shot(studio), 'Build again in the file that it is linked from, "asset.blend"'
    assert [size(correction(skin)) for skin in skins] == [0, 0]
    assert stale_frames(skins[0]) and remedy in status.troubles(skins[0], bpy.context.scene)[0].text
    with pytest.raises(RuntimeError, match=remedy):
        ops.simulate_shot()


def test_new_settings_of_the_asset_show_the_plain_keys_until_one_press(studio):
    skin = reopen(studio / "asset.blend", "skin")
    skin.muscle_rig.follow_sculpt, skin.muscle_rig.age = 0.8, 70
    save(studio / "asset.blend")
    skins = open_shot(studio)
    assert [size(correction(skin)) for skin in skins] == [0, 0]
    aged = depths(skins[1])[:, 2].max()
    ops.simulate_shot()
    assert min(size(correction(skin)) for skin in skins) > VISIBLE
    assert depths(skins[1])[:, 2].max() == pytest.approx(aged, rel=0.05)
    expected = seen(skins)
    save(studio / "shot.blend")
    np.testing.assert_array_equal(seen_without_add_on(studio), expected)


def test_a_rig_that_is_removed_from_the_asset_leaves_the_plain_keys(studio):
    reopen(studio / "asset.blend", "skin")
    ops.remove()
    save(studio / "asset.blend")
    skin = open_shot(studio)[0]
    assert [modifier.type for modifier in skin.modifiers] == ["ARMATURE"] and not shot_faces(bpy.context.scene)
    activate(skin)
    with pytest.raises(RuntimeError, match="file that it is linked from"):
        ops.build()


def test_a_link_without_an_override_is_told_what_it_needs(studio, capfd):
    open_shot(studio)
    add_instance(studio / "asset.blend")
    ops.simulate_shot()
    assert '"skin" is linked, and was left out' in capfd.readouterr().out
    bpy.ops.wm.read_homefile(use_empty=True)
    add_instance(studio / "asset.blend")
    for operator in ops.simulate_shot, ops.simulate, ops.build:
        with pytest.raises(RuntimeError, match="Library Override > Make"):
            operator()


def test_frames_that_came_with_the_asset_stay_stale_without_the_add_on(character_files, scene, tmp_path):
    armature = override(character_files / "simulated.blend").parent
    armature.override_library.is_system_override, armature.pose.bones[JAW].rotation_euler.x = False, 0.1
    bpy.context.scene.frame_set(FRAME)
    save(tmp_path / "shot.blend")
    muscle_rig.unregister()
    try:
        assert size(correction(reopen(tmp_path / "shot.blend", ("skin", None)), FRAME)) == 0
    finally:
        muscle_rig.register()


def test_a_locked_override_keeps_what_was_simulated_unasked(character_files, scene, tmp_path):
    with as_in_a_window() as loop:
        skin = override(character_files / "simulated.blend")
        armature, jaw = skin.parent, skin.parent.pose.bones[JAW]
        assert skin.override_library.is_system_override
        armature.override_library.is_system_override = False
        armature.animation_data_clear()
        jaw.rotation_euler.x = 0.1
        jaw.keyframe_insert("rotation_euler", frame=FRAME)
        bpy.context.scene.frame_set(FRAME)
        loop.until(lambda: frames_in_state(skin, "0"))
        loop.until(lambda: not (checking.is_waiting(skin) or catching_up.is_under_way(skin)))
    expected = correction(skin, FRAME)
    skin = reopen(save(tmp_path / "shot.blend"), ("skin", None))
    assert size(expected) > 0 and size(correction(skin, FRAME) - expected) == 0
    assert not skin.override_library.is_system_override


def test_a_locked_override_is_unlocked_by_one_press(character_files, scene, tmp_path):
    skin = override(character_files / "asset.blend")
    assert skin.muscle_rig.is_property_readonly("age")
    ops.make_editable()
    assert not skin.muscle_rig.is_property_readonly("age")
