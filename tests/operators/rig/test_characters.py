"""A rigged character is duplicated, renamed, appended, linked and overridden; and is left as it was."""

import shutil

import bpy
import pytest

from characters import JAW, drive, keys_of, paint
from muscle_rig.scene.rig.rigged import is_rigged
from muscle_rig.scene.session import session
from operators.shots import (
    EXACT,
    PUCKER,
    SMILE,
    VISIBLE,
    add_ball,
    correction,
    exaggerate,
    keyframe,
    load_character,
    ops,
    override,
    reopen,
    save,
    size,
    snapshot,
    solved_count,
    stale_frames,
)
from sample_scenes.objects import activate


def test_remove_leaves_the_artists_data_exactly_as_it_was(character_files, scene):
    skin = reopen(character_files / "plain.blend", "skin")
    paint(skin, "mask", 0.5)
    keys_of(skin)["cheekPuff"].vertex_group = "mask"
    drive(keys_of(skin)["browInnerUp"], "value", "x / 2", x=(skin.data.shape_keys, 'key_blocks["jawOpen"].value'))
    skin.modifiers.new("Subdivision", "SUBSURF")
    bpy.context.scene.frame_set(SMILE)
    before = snapshot()
    ops.run_all(quality="DRAFT", frame_start=PUCKER, frame_end=PUCKER)
    assert bpy.context.scene.frame_current == SMILE
    ops.show_anatomy()
    skin.muscle_rig.keyframe_influence(1)
    skin.muscle_rig.muscles[0].keyframe_insert("extra_activation")
    ops.remove()
    assert snapshot() == before
    assert not any(obj.is_property_set("muscle_rig") for obj in bpy.data.objects)


def test_operators_work_from_any_part_and_while_posing(skin, capfd):
    activate(skin.parent)
    bpy.ops.object.mode_set(mode="POSE")
    ops.show_anatomy()
    assert solved_count(capfd) == 0
    assert bpy.context.mode == "POSE"
    bpy.ops.object.mode_set(mode="OBJECT")
    activate(bpy.data.objects["Muscles"])
    ops.show_anatomy(show=False)
    assert bpy.context.view_layer.objects.active == skin
    activate(bpy.data.objects["lower_teeth"])
    ops.remove()
    assert not is_rigged(skin)


def test_hair_is_corrected_with_the_skin_under_the_same_influence_and_staleness(skin):
    hair = bpy.data.objects["moustache"]
    full = correction(hair, PUCKER)
    assert size(full) > VISIBLE
    skin.muscle_rig.influence = 0.5
    assert size(correction(hair, PUCKER) - full / 2) < EXACT
    skin.muscle_rig.follow_sculpt = 0.5
    assert size(correction(hair, PUCKER)) == 0


def test_renaming_changes_nothing(skin, capfd):
    expected = correction(skin, PUCKER)
    for number, data in enumerate((*bpy.data.objects, *bpy.data.meshes, skin.modifiers[0])):
        data.name = f'"renamed" {number}'
    assert stale_frames(skin) == []
    assert solved_count(capfd) == 0
    assert size(correction(skin, PUCKER) - expected) == 0


def test_a_duplicate_is_a_second_rig_with_a_performance_of_its_own(skin, capfd):
    expected = correction(skin, PUCKER)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.duplicate()
    twin = bpy.data.objects["skin.001"]
    twin.parent.location.x = 1
    assert size(correction(twin, PUCKER) - expected) < EXACT

    twin.muscle_rig.influence = 0
    assert size(correction(bpy.data.objects["moustache.001"], PUCKER)) == 0
    assert size(correction(bpy.data.objects["moustache"], PUCKER)) > VISIBLE
    twin.muscle_rig.influence = 1

    activate(twin)
    twin.parent.pose.bones[JAW].rotation_euler.x = 0.1
    assert solved_count(capfd, frame_start=PUCKER, frame_end=PUCKER) == 1
    assert size(correction(twin, PUCKER) - expected) > 0.01
    assert size(correction(skin, PUCKER) - expected) == 0

    activate(skin)
    ops.remove()
    activate(twin)
    assert solved_count(capfd, frame_start=PUCKER, frame_end=PUCKER) == 0
    assert size(correction(twin, PUCKER)) > VISIBLE


def test_an_appended_character_brings_its_rig_and_its_frames(character_files, scene, capfd):
    skin = load_character(character_files / "simulated.blend", link=False).objects["skin"]
    assert size(correction(skin, PUCKER)) > VISIBLE
    activate(skin)
    assert solved_count(capfd) == 0


def test_a_linked_character_plays_but_asks_for_an_override(character_files, scene):
    skin = load_character(character_files / "simulated.blend", link=True).objects["skin"]
    assert size(correction(skin, PUCKER)) > VISIBLE
    activate(skin)
    with pytest.raises(RuntimeError, match="Library Override"):
        ops.simulate()


def test_an_override_keeps_its_colliders_settings_and_frames_in_the_shot_file(character_files, scene, tmp_path, capfd):
    skin = override(character_files / "asset.blend")
    with pytest.raises(RuntimeError, match="file that it is linked from"):
        ops.build()
    add_ball(skin, (0.2, 0, 0))
    skin.muscle_rig.follow_sculpt = 0.75
    skin.muscle_rig.muscles[3].strength = 2
    ops.simulate()
    skin.muscle_rig.influence = 0.5
    expected, of_hair = correction(skin, PUCKER), correction(bpy.data.objects["moustache", None])
    assert min(size(expected), size(of_hair)) > VISIBLE / 2

    for _ in range(2):
        skin = reopen(save(tmp_path / "shot.blend"), ("skin", None))
        data = skin.muscle_rig
        assert (data.colliders.name, data.follow_sculpt, data.muscles[3].strength) == ("Props", 0.75, 2)
        assert len(data.muscles) == 60
        assert size(correction(skin, PUCKER) - expected) == 0
        assert size(correction(bpy.data.objects["moustache", None]) - of_hair) == 0
        assert solved_count(capfd) == 0


def test_a_shot_notices_changes_to_its_library(character_files, scene, tmp_path, capfd):
    asset, shot = shutil.copy(character_files / "asset.blend", tmp_path), tmp_path / "shot.blend"
    override(asset)
    ops.simulate()
    save(shot)

    exaggerate(reopen(asset, "skin"), "mouthSmileLeft")
    save(asset)
    assert size(correction(reopen(shot, ("skin", None)), SMILE)) == 0
    assert solved_count(capfd) == 1  # with a rig of the shot's own, for the keys as they are
    skin = reopen(save(shot), ("skin", None))
    assert size(correction(skin, SMILE)) > VISIBLE and solved_count(capfd) == 0

    exaggerate(reopen(asset, "skin"), "mouthSmileLeft")
    ops.precompute()
    save(asset)
    skin = reopen(shot, ("skin", None))
    assert skin.muscle_rig.stored_rig.library and skin.muscle_rig.stored_morphs.library
    assert stale_frames(skin) == [SMILE]
    assert solved_count(capfd) == 1
    save(shot)

    rule = reopen(asset, "skin").muscle_rig.parts.add()
    rule.object, rule.role = bpy.data.objects["upper_teeth"], "EXCLUDED"
    ops.build()
    save(asset)
    skin = reopen(shot, ("skin", None))
    assert stale_frames(skin) == [1, 2, 3, 4] and "in its library" in session.of(skin).stale_cause
    ops.simulate(frame_start=PUCKER, frame_end=PUCKER)
    assert min(size(correction(bpy.data.objects[name, None], PUCKER)) for name in ("skin", "moustache")) > VISIBLE


def test_undo_and_redo(face):
    def step(operator, **arguments):
        operator(**arguments)
        bpy.ops.ed.undo_push()

    def after(action):
        action()
        return bpy.data.objects["Face"]

    first = correction(face, SMILE)
    bpy.ops.ed.undo_push()
    keyframe(face, "mouthSmileLeft", SMILE, 0.6)
    step(ops.simulate)
    second = correction(face, SMILE)
    assert size(second - first) > 0.01
    step(ops.remove)

    assert size(correction(after(bpy.ops.ed.undo), SMILE) - second) == 0
    assert size(correction(after(bpy.ops.ed.undo), SMILE) - first) == 0
    assert size(correction(after(bpy.ops.ed.redo), SMILE) - second) == 0
    assert not is_rigged(after(bpy.ops.ed.redo))


def test_every_operator_can_be_undone_unless_it_only_writes_a_file(scene):
    writers = {"export_activations", "export_for_engine", "export_rules", "save_template", "write_farm_job"}
    for name in set(dir(ops)) - writers - {"get_landmark_model", "open_manual", "open_section"}:
        assert "UNDO" in getattr(ops, name).bl_options
