"""The result as the artist sees it."""

import shutil

import bpy
import numpy as np
import pytest
from PIL import Image

import muscle_rig
from characters import CHEST, JAW, keys_of
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.scene.blender.colours import SHADES
from muscle_rig.scene.rig.rigged import load_morphs, load_rigged
from muscle_rig.scene.rig.settings import read_settings
from muscle_rig.scene.session import session
from operators.shots import (
    EXACT,
    MIX,
    PUCKER,
    SMILE,
    VISIBLE,
    correction,
    evaluated,
    keyframe,
    ops,
    reopen,
    save,
    size,
    stale_frames,
)
from sample_scenes import studio

LIPS = studio.Shot(target=(0, -0.02, -0.07), width=0.08, yaw=60)


def solved_by_the_core(face):
    """The correction of every part at the current frame, in the world."""
    rigged, depsgraph = load_rigged(face), bpy.context.evaluated_depsgraph_get()
    rig = rigged.built.rig
    offsets = np.zeros_like(rig.survey.face.neutral)
    simulation = Simulation(rig, load_morphs(face), read_settings(rigged))
    offsets[rig.moved] = simulation.solve(rigged.pose(depsgraph)).correction
    return 1000 * offsets[rig.survey.welded] @ rigged.to_world(depsgraph)[:3, :3].T


def picture(frame):
    return np.asarray(studio.render(LIPS, [frame])[0], float)


def test_the_evaluated_mesh_is_the_cores_answer(face):
    assert len(face.muscle_rig.muscles) == 60
    assert 10_000 < face.muscle_rig.tet_count < 20_000
    assert size(correction(face, 1)) < EXACT
    shown = correction(face, MIX)
    assert size(shown) > 2 * VISIBLE
    assert size(shown - solved_by_the_core(face)) < 0.1


def test_it_is_also_that_under_a_turned_head_and_a_jaw_bone(skin):
    bones = skin.parent.pose.bones
    bones[CHEST].rotation_euler, bones[JAW].rotation_euler = (0.3, 0.8, -0.2), (0.15, 0, 0)
    skin.parent.scale = (2, 2, 2)
    ops.simulate(frame_start=PUCKER, frame_end=PUCKER)
    shown = correction(skin, PUCKER)
    assert size(shown) > 2 * VISIBLE
    assert size(shown - solved_by_the_core(skin)[: len(shown)]) < 0.2


def test_subframes_blend_as_far_as_the_keys_have_come_and_other_frames_are_plain(face):
    pucker, smile, between = (correction(face, *time) for time in ((PUCKER,), (SMILE,), (PUCKER, 0.25)))
    share = keys_of(face)["mouthSmileLeft"].value
    assert 0.1 < share < 0.2  # they ease in
    assert size(between - (1 - share) * pucker - share * smile) < EXACT < VISIBLE < size(between)
    assert size(correction(face, 9)) == size(correction(face, -3)) == 0


@pytest.mark.parametrize("harm", ["deleted", "converted", "unpacked and lost"])
def test_a_harmed_page_shows_the_plain_keys(face, harm, tmp_path):
    face = reopen(save(tmp_path / "shot.blend"))
    whole, [page] = correction(face, MIX), bpy.data.images
    if harm == "deleted":
        bpy.data.images.remove(page)
    elif harm == "converted":  # as under a colour configuration that has another name for data
        page.colorspace_settings.name = "sRGB"
    else:
        page.unpack(method="WRITE_LOCAL")
        face = reopen(save(tmp_path / "shot.blend"))
        assert size(correction(face, MIX) - whole) == 0 and stale_frames(face) == []
        shutil.rmtree(tmp_path / "textures")
        bpy.data.images[0].reload()
    with session.unwatched():
        assert size(correction(face, MIX)) == 0
    face = reopen(save(tmp_path / "shot.blend"))
    assert (stale_frames(face) == []) == (size(correction(face, MIX)) > 0) == (harm == "converted")
    ops.simulate()
    assert size(correction(face, MIX) - whole) < VISIBLE < size(whole)


def test_influence_can_be_keyframed_and_outlives_another_simulation(face):
    full = correction(face, PUCKER), correction(face, SMILE)
    assert min(map(size, full)) > VISIBLE
    for frame, influence in ((PUCKER, 0.25), (SMILE, 1.0)):
        face.muscle_rig.influence = influence
        face.muscle_rig.keyframe_influence(frame)
    ops.simulate()
    assert size(correction(face, PUCKER) - 0.25 * full[0]) < EXACT
    assert size(correction(face, SMILE) - full[1]) < EXACT


def test_the_result_is_there_after_saving_even_without_the_add_on(face, tmp_path):
    bpy.context.scene.frame_set(MIX)
    expected = evaluated(face)
    bpy.context.scene.frame_set(1)
    path = save(tmp_path / "shot.blend")
    assert size(correction(reopen(path), MIX)) > VISIBLE
    muscle_rig.unregister()
    try:
        face = reopen(path)
        bpy.context.scene.frame_set(MIX)
        assert size(evaluated(face) - expected) < EXACT
    finally:
        muscle_rig.register()


def test_a_render_shows_current_frames_and_not_stale_ones(face):
    studio.set_stage(pixels=48, samples=1)
    scene = bpy.context.scene
    scene.cycles.use_denoising = False
    corrected = picture(PUCKER)
    face.muscle_rig.influence = 0
    plain = picture(PUCKER)
    assert abs(corrected - plain).mean() > 0.2
    face.muscle_rig.influence = 1
    scene.frame_set(1)
    face.muscle_rig.bulk_modulus /= 2
    scene.frame_start = scene.frame_end = PUCKER
    scene.render.filepath = bpy.app.tempdir + "stale"
    bpy.ops.render.render(animation=True)
    with Image.open(scene.render.frame_path(frame=PUCKER)) as stale:
        assert abs(np.asarray(stale.convert("RGB"), float) - plain).mean() < 0.02


def test_an_export_has_current_frames_corrected_and_stale_ones_plain(face, tmp_path):
    keyframe(face, "mouthSmileLeft", SMILE, 0.8)
    bpy.context.scene.frame_set(1)
    path = str(tmp_path / "shot.abc")
    bpy.ops.wm.alembic_export(filepath=path, as_background_job=False)
    bpy.ops.wm.alembic_import(filepath=path, as_background_job=False)
    exported = next(obj for obj in bpy.data.objects if obj.type == "MESH" and obj.users_collection and obj != face)
    for frame in (PUCKER, SMILE):
        assert (size(correction(face, frame)) > 0) == (frame == PUCKER)
        assert size(evaluated(exported) - evaluated(face)) < EXACT


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_gives_the_cores_settings(face, name):
    face.muscle_rig.preset = name
    assert face.muscle_rig.preset == name
    read = vars(read_settings(load_rigged(face)))
    assert read == {field: pytest.approx(value) for field, value in vars(PRESETS[name]).items()}
    face.muscle_rig.follow_sculpt = 0.3
    assert face.muscle_rig.preset == "CUSTOM"


def test_only_a_subdivision_that_renders_counts(face):
    subdivision = face.modifiers.new("Subdivision", "SUBSURF")
    assert read_settings(load_rigged(face)).subdivided
    subdivision.show_render = False
    assert not read_settings(load_rigged(face)).subdivided


def shades(obj):
    """Of the ramp; tendons and eyes have materials after it."""
    return {polygon.material_index for polygon in obj.data.polygons} & set(range(SHADES))


def test_muscles_are_shown_move_and_are_coloured_by_activation(face):
    ops.show_anatomy()
    assert {child.name for child in face.children} == {"Cranium", "Jaw", "Flesh", "Muscles"}
    muscles = bpy.data.objects["Muscles"]
    at_rest = evaluated(muscles)
    assert max(muscle.activation for muscle in face.muscle_rig.muscles) < 1e-6
    assert shades(muscles) == {0}

    bpy.context.scene.frame_set(SMILE)
    levels = np.array([item.value for item in muscles.data.attributes["activation"].data])
    assert size(evaluated(muscles) - at_rest) > 2
    assert levels.max() == pytest.approx(max(muscle.activation for muscle in face.muscle_rig.muscles))
    assert face.muscle_rig.muscles["zygomaticus_major.L"].activation > 0.3
    assert at_rest[levels > 0.3, 0].mean() > 15  # on the character's left
    assert max(shades(muscles)) >= 3

    smiling = evaluated(muscles)
    face.location.x = 1
    assert size(evaluated(muscles) - smiling - (1000, 0, 0)) < 0.01
    ops.show_anatomy(show=False)
    assert not face.children


def test_extra_activation_can_be_keyframed(face):
    muscle = face.muscle_rig.muscles["zygomaticus_major.L"]
    for frame, extra in ((1, 1.0), (2, 0.0)):
        muscle.extra_activation = extra
        muscle.keyframe_insert("extra_activation", frame=frame)
    ops.simulate()
    assert size(correction(face, 1)) > VISIBLE
    assert muscle.activation == 1
