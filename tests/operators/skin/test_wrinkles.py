"""Wrinkles and blood flow in Blender. Lengths are in mm."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from characters import HEAD, keys_of
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.geometry.surface import unit
from muscle_rig.core.skin.regions import AGED_LAYER
from muscle_rig.scene.blender.colours import flat_material
from muscle_rig.scene.blender.meshes import gather
from muscle_rig.scene.playback import frame_store
from muscle_rig.scene.rig.rigged import load_rigged
from muscle_rig.scene.simulation.installation import replace_frames
from muscle_rig.scene.skin import attributes, modifiers, shading
from muscle_rig.scene.skin.reading import read_wrinkles
from muscle_rig.scene.skin.status import Lack, lack_of
from operators.played_back import played_back
from operators.renders import rendered
from operators.shots import EXACT, add_ball, evaluated, keyframe, ops, override, reopen, save, size, stale_frames
from sample_scenes import studio
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import activate

RAISED = 5  # the frame


def attribute(obj, name):
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return gather(mesh.attributes[name].data, "vector", np.float32, 3)


def subdivide(obj, levels=2):
    modifier = obj.modifiers.new("Subdivision", "SUBSURF")
    modifier.levels = modifier.render_levels = levels
    return modifier


def relief(obj):
    """What the wrinkles add, (V, 3)."""
    wrinkled, amount = evaluated(obj), obj.muscle_rig.wrinkles
    obj.muscle_rig.wrinkles = 0
    smooth = evaluated(obj)
    obj.muscle_rig.wrinkles = amount
    return wrinkled - smooth


def canonical(obj):
    to_world = load_rigged(obj).to_world(bpy.context.evaluated_depsgraph_get())
    return transformed(np.linalg.inv(to_world), evaluated(obj) / 1000)


def hold_still(face, frames):
    face.data.shape_keys.animation_data_clear()
    for key in keys_of(face):
        key.value = 0
    face.muscle_rig.preset, face.muscle_rig.inertia, bpy.context.scene.frame_end = "LIVING", 0, frames


def data_counts():
    return [len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "node_groups", "images")]


@pytest.fixture(scope="session")
def wrinkled_file(files, tmp_path_factory):
    with empty_scene_with_add_on():
        face = reopen(files / "simulated.blend")
        for frame, value in (4, 0), (RAISED, 1):
            keyframe(face, "browInnerUp", frame, value)
        bpy.context.scene.frame_end, face.muscle_rig.wrinkles = RAISED, 1
        ops.simulate()
        bpy.context.scene.frame_set(RAISED)
        return save(tmp_path_factory.mktemp("wrinkles") / "wrinkled.blend")


@pytest.fixture
def wrinkled(wrinkled_file, scene):
    return reopen(wrinkled_file)


def test_the_nodes_find_the_depths_and_heights_that_the_core_does(wrinkled):
    wrinkled.muscle_rig.age = 60
    wrinkles, welded = read_wrinkles(load_rigged(wrinkled)), load_rigged(wrinkled).built.rig.survey.welded
    posed = np.zeros((welded.max() + 1, 3))
    posed[welded] = canonical(wrinkled)
    expected = wrinkles.depths(posed)[welded]
    assert expected.max(axis=0).min() > 0.5
    np.testing.assert_allclose(attribute(wrinkled, attributes.DEPTHS), expected, atol=0.01)

    subdivide(wrinkled, 3)
    spots, depths, outward = (attribute(wrinkled, n) for n in (attributes.SPOT, attributes.DEPTHS, attributes.OUTWARD))
    heights = (relief(wrinkled) * unit(outward)).sum(axis=1)
    expected = (wrinkles.heights(spots[:, :2]) * depths).sum(axis=1)
    assert np.corrcoef(heights, expected)[0, 1] > 0.9
    assert 0.7 < heights.std() / expected.std() < 1.05


def test_stretch_and_compression_are_the_principal_strains(wrinkled):
    bpy.context.scene.frame_set(1)
    points, key = canonical(wrinkled), wrinkled.shape_key_add(from_mix=False)
    brow = (points[:, 2] > 15) & (points[:, 1] < 25)
    key.data.foreach_set("co", (evaluated(wrinkled) / 1000 * np.where(brow[:, None], (1.2, 1, 0.9), 1)).ravel())
    key.value = 1
    middle = np.linalg.norm(points - (0, -15, 42), axis=1).argmin()
    assert attribute(wrinkled, attributes.STRAIN)[middle, :2] == pytest.approx((0.2, 0.1), abs=0.015)


def test_a_later_subdivision_is_wrinkled_in_renders_and_without_the_add_on(wrinkled, tmp_path):
    subdivide(wrinkled)
    assert 0.3 < size(relief(wrinkled)) < 1.5
    shown = evaluated(wrinkled)
    assert size(rendered(wrinkled, RAISED) - shown) < EXACT
    assert size(played_back(tmp_path / "alone.blend", "Face", [RAISED])[0] - shown) < EXACT


def test_motion_blur_sees_the_lines_deepen(wrinkled):
    subdivide(wrinkled)
    blurred = np.array(rendered(wrinkled, 4, (0.4, 0.7)))
    wrinkled.muscle_rig.wrinkles = 0
    early, late = map(size, blurred - rendered(wrinkled, 4, (0.4, 0.7)))
    assert 0.05 < early < 0.85 * late


def test_the_plain_keys_are_shown_without_them(wrinkled):
    subdivide(wrinkled)
    simulated = evaluated(wrinkled)
    ops.show_correction(show=False)
    plain = evaluated(wrinkled)
    ops.show_correction(show=True)
    assert size(evaluated(wrinkled) - simulated) < EXACT
    ops.remove()
    assert size(evaluated(wrinkled) - plain) < EXACT


def test_no_frame_depends_on_them(wrinkled):
    data = wrinkled.muscle_rig
    data.wrinkles, data.wrinkle_seed = 2, 3
    ops.paint_layer(layer="WRINKLE_STRENGTH")
    assert not stale_frames(wrinkled)


def test_the_living_preset_has_them_and_the_others_do_not(wrinkled):
    for preset, amount in ("DEFAULT", 0), ("LIVING", 1), ("PAPER", 0):
        wrinkled.muscle_rig.preset = preset
        assert (wrinkled.muscle_rig.preset, wrinkled.muscle_rig.wrinkles) == (preset, amount)
        assert modifiers.find(wrinkled, modifiers.DISPLACEMENT).show_render == bool(amount)


def test_the_amount_the_influence_and_the_paint_scale_them(wrinkled):
    usual, data = attribute(wrinkled, attributes.DEPTHS), wrinkled.muscle_rig
    ops.paint_layer(layer="WRINKLE_STRENGTH")
    np.testing.assert_allclose(attribute(wrinkled, attributes.DEPTHS), usual, atol=1e-6)
    left = canonical(wrinkled)[:, 0] > 0
    wrinkled.vertex_groups.active.add(np.flatnonzero(left).tolist(), 0, "REPLACE")
    data.wrinkles = 2
    np.testing.assert_allclose(attribute(wrinkled, attributes.DEPTHS), 2 * usual * ~left[:, None], atol=1e-5)
    data.influence = 0
    assert not attribute(wrinkled, attributes.DEPTHS).any()


def test_a_seed_or_a_painted_spacing_redraws_the_lines_and_leaves_nothing_behind(wrinkled):
    subdivide(wrinkled)
    ops.add_wrinkle_bump()
    first, counts = relief(wrinkled), data_counts()
    wrinkled.muscle_rig.wrinkle_seed = 1
    second = relief(wrinkled)
    ops.paint_layer(layer="WRINKLE_SPACING")
    assert size(relief(wrinkled) - second) < 0.01 < 0.2 < size(second - first)
    wrinkled.vertex_groups.active.add(range(len(wrinkled.data.vertices)), 1, "REPLACE")
    ops.redraw_wrinkles()
    assert size(relief(wrinkled) - second) > 0.2
    [group] = shading.groups_of(wrinkled)
    assert group.node_tree.nodes["sharp"].image == modifiers.find(wrinkled, modifiers.DISPLACEMENT).node_group["sharp"]
    assert not any(isinstance(value, bpy.types.ID) for value in group.node_tree.values())  # EEVEE would lose them
    assert data_counts() == counts


def test_a_duplicate_has_lines_of_its_own(wrinkled):
    subdivide(wrinkled)
    before = relief(wrinkled)
    activate(wrinkled)
    bpy.ops.object.duplicate()
    bpy.context.object.muscle_rig.wrinkle_seed = 2
    assert size(relief(bpy.context.object) - before) > 0.2
    ops.remove()
    assert size(relief(wrinkled) - before) < EXACT


def test_a_head_that_bones_turn_and_scale_keeps_its_lines(skin):
    skin.muscle_rig.wrinkles, keys_of(skin)["browInnerUp"].value = 1, 1
    subdivide(skin)
    assert [modifier.type for modifier in skin.modifiers] == ["NODES", "ARMATURE", "NODES", "SUBSURF", "NODES"]
    before, bone = np.linalg.norm(relief(skin), axis=1), skin.find_armature().pose.bones[HEAD]
    bone.rotation_mode, bone.rotation_euler, bone.scale = "XYZ", (0.1, 0.2, 0), (1.3,) * 3
    deep = before > 0.2
    assert deep.any()
    np.testing.assert_allclose(np.linalg.norm(relief(skin), axis=1)[deep], 1.3 * before[deep], rtol=0.05)


def test_a_library_override_shows_them_and_sets_their_amount(skin, tmp_path):
    skin.muscle_rig.wrinkles, skin.muscle_rig.age = 1, 70
    usual = attribute(skin, attributes.DEPTHS)
    linked = override(save(tmp_path / "library.blend"))
    linked.muscle_rig.wrinkles = 0.5
    assert usual[:, AGED_LAYER].max() > 0.5
    np.testing.assert_allclose(attribute(linked, attributes.DEPTHS), usual / 2, atol=1e-3)


def test_a_mesh_that_the_tension_does_not_know_is_left_alone_and_the_panel_says_why(wrinkled):
    assert lack_of(wrinkled)[0] is Lack.RESOLUTION
    subdivide(wrinkled)
    assert lack_of(wrinkled)[0] is Lack.BUMP
    wrinkled.modifiers.move(wrinkled.modifiers.find("Subdivision"), 1)
    assert (size(relief(wrinkled)), lack_of(wrinkled)[0]) == (0, Lack.MODIFIERS)
    ops.redraw_wrinkles()
    assert size(relief(wrinkled)) > 0.3
    wrinkled.muscle_rig.wrinkle_spacing_group = "Gone"
    assert lack_of(wrinkled)[0] is Lack.GROUP
    with pytest.raises(RuntimeError, match='no vertex group "Gone"'):
        ops.simulate()


def test_remove_takes_all_of_it_away(wrinkled):
    ops.remove()
    assert (data_counts(), len(wrinkled.modifiers)) == ([1, 1, 0, 0], 0)
    assert not (wrinkled.animation_data and wrinkled.animation_data.drivers)


def test_a_finger_pales_the_skin_which_then_flushes_but_not_in_a_stale_frame(wrinkled):
    scene, points = bpy.context.scene, canonical(wrinkled)
    hold_still(wrinkled, 24)
    wrinkled.muscle_rig.friction = 0
    touched = np.linalg.norm(points - (45, 0, -55), axis=1).argmin()
    outward = unit(attribute(wrinkled, attributes.OUTWARD))[touched]
    ball = add_ball(wrinkled, (0, 0, 0), radius := 0.012)
    for frame, gap in (23, -0.005), (24, 0.05):
        ball.location = evaluated(wrinkled)[touched] / 1000 + outward * (radius + gap)
        ball.keyframe_insert("location", frame=frame)
    ops.simulate()
    pressed, released = (scene.frame_set(frame) or attribute(wrinkled, attributes.STRAIN)[:, 2] for frame in (23, 24))
    assert pressed[touched] < -0.3 < 0.2 < released[touched]
    assert np.abs(pressed[points[:, 0] < 0]).max() < 0.05
    # The flush at the end comes from all the frames before it, which are on another page.
    index, pushes = frame_store.load_index(wrinkled), frame_store.offsets_at(wrinkled, 23)
    patch = replace(index.part(1, 16)[0], conditions=index.conditions, span=index.span)
    for offsets, least, most in (0 * pushes, 0.1, 0.5), (pushes, 0, 0.03):
        replace_frames(load_rigged(wrinkled), patch, [offsets] * len(patch.slots), scene)
        scene.frame_set(24)
        assert least <= released[touched] - attribute(wrinkled, attributes.STRAIN)[touched, 2] + 0.01 < most
    wrinkled.muscle_rig.softness = 1
    assert 24 in stale_frames(wrinkled)
    assert not attribute(wrinkled, attributes.STRAIN)[:, 2].any()


def test_a_finger_that_drags_the_forehead_folds_the_skin_ahead_of_it(wrinkled):
    points = canonical(wrinkled)
    hold_still(wrinkled, 4)
    touched = evaluated(wrinkled)[np.linalg.norm(points - (25, -12, 32), axis=1).argmin()] / 1000
    ball = add_ball(wrinkled, touched)
    for frame, rise in (1, 0), (4, 0.008):
        ball.location = np.add(touched, (0, -0.008, rise))
        ball.keyframe_insert("location", frame=frame)
    ops.simulate()
    bpy.context.scene.frame_set(4)
    depths = attribute(wrinkled, attributes.DEPTHS)[:, 0]
    assert depths.max() > 0.1
    assert np.all(points[depths.argmax(), [0, 2]] > (5, 35))


def test_the_material_keeps_what_it_had_and_gets_the_group_once(wrinkled):
    material = flat_material("Own", (0.5, 0.3, 0.2, 1))
    wrinkled.data.materials.append(material)
    nodes, shader = material.node_tree.nodes, material.node_tree.nodes["Principled BSDF"]
    pores = nodes.new("ShaderNodeBump")
    material.node_tree.links.new(pores.outputs[0], shader.inputs["Normal"])
    ops.simulate()
    assert not any(shading.groups_of(wrinkled))
    ops.add_wrinkle_bump()
    ops.add_wrinkle_bump()
    [group] = shading.groups_of(wrinkled)
    assert (group.inputs["Normal"].links[0].from_node, shader.inputs["Normal"].links[0].from_node) == (pores, group)
    assert group.inputs["Color"].default_value[:] == pytest.approx((0.5, 0.3, 0.2, 1))
    nodes.remove(shader)
    with pytest.raises(RuntimeError, match="no shader with a Color and a Normal"):
        ops.add_wrinkle_bump()


def test_bump_geometry_and_both_together_render_alike(wrinkled):
    """At a scale that is not life's."""
    wrinkled.scale, subdivision = (3, 3, 3), subdivide(wrinkled)
    ops.add_wrinkle_bump()
    [group] = shading.groups_of(wrinkled)
    group.inputs["Shade"].default_value = group.inputs["Blood"].default_value = 0
    studio.set_stage(pixels=64, samples=16)
    cycles, shot = bpy.context.scene.cycles, studio.Shot((0.03, -0.04, 0.135), 0.11, pitch=10)
    cycles.use_denoising, cycles.max_bounces = False, 0

    def lines(levels, bump):
        subdivision.render_levels, group.inputs["Bump"].default_value, pictures = levels, bump, []
        for wrinkled.muscle_rig.wrinkles in 0, 0.5:
            pictures.append(np.array(studio.render(shot, [RAISED])[0], float).mean(axis=2))
        return gaussian_filter(pictures[1] - pictures[0], 2).ravel()  # a Subdivision slides the skin a little

    both = lines(3, 1)
    for other in lines(0, 1), lines(3, 0):
        assert np.corrcoef(both, other)[0, 1] > 0.8
        assert 0.7 < other.std() / both.std() < 1.25
