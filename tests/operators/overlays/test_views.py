import bpy
import numpy as np
import pytest

from characters import keys_of, local, paint
from operators.shots import PUCKER, VISIBLE, add_ball, correction, evaluated, ops, size, snapshot


def heat(frame):
    """The map's values, and the point where they are largest, in the world."""
    bpy.context.scene.frame_set(frame)
    obj = bpy.data.objects["Heat Map"]
    values = np.array([point.value for point in obj.data.attributes["value"].data])
    return values, evaluated(obj)[np.abs(values).argmax()]  # a subdivided mesh begins with its own vertices


def test_before_and_after_switches_the_viewport_alone(face):
    offsets, after = correction(face, PUCKER), evaluated(face)
    ops.show_correction(show=False)
    np.testing.assert_allclose(evaluated(face), after - offsets, atol=1e-3)
    assert face.modifiers[0].show_render


def test_heat_maps_follow_the_frame_and_leave_nothing_behind(face):
    before = snapshot()
    ops.show_heat_map(measure="CORRECTION")
    assert heat(PUCKER)[0].max() == pytest.approx(size(correction(face, PUCKER)), rel=0.1)
    assert heat(1)[0].max() < 1e-3
    ops.show_heat_map(measure="VOLUME")
    values, worst = heat(PUCKER)
    assert np.abs(values).max() > 0.1 and abs(worst[0]) < 45 and -95 < worst[2] < -35
    assert np.abs(heat(1)[0]).max() < 1e-6
    ops.show_heat_map(measure="NONE")
    assert snapshot() == before


def test_a_heat_map_has_no_steps_that_show(face):
    def steps(mesh, shades):
        """Between polygons that share an edge, as shares of the scale."""
        edges = np.array([loop.edge_index for loop in mesh.loops])
        order, own = edges.argsort(), np.repeat(shades, [polygon.loop_total for polygon in mesh.polygons])
        return np.abs(np.diff(own[order]))[np.diff(edges[order]) == 0]

    ops.show_heat_map(measure="VOLUME")
    levels, obj = ((heat(PUCKER)[0] + 0.4) / 0.8).clip(0, 1), bpy.data.objects["Heat Map"]
    faceted = [levels[list(polygon.vertices)].mean() for polygon in obj.data.polygons]
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    shades = np.array([polygon.material_index for polygon in shown.polygons]) / (len(shown.materials) - 1)
    assert np.ptp(shades) >= 0.9 * np.ptp(faceted) > 0.1
    assert steps(shown, shades).max() < steps(obj.data, faceted).max() / 2


def test_a_prop_shows_in_the_contact_map_and_in_the_shot_report(face):
    cheek = local(face)[np.linalg.norm(local(face) - (0.045, -0.02, -0.04), axis=1).argmin()]
    ball = add_ball(face, (0.3, 0, 0))
    for frame, ball.location in ((2, (0.3, 0, 0)), (3, cheek + np.array([0.004, -0.007, 0])), (4, (0.3, 0, 0))):
        ball.keyframe_insert("location", frame=frame)
    ops.show_heat_map(measure="CONTACT")
    values, deepest = heat(3)
    assert values.max() > 2 and np.linalg.norm(deepest - 1000 * cheek) < 10
    ops.shot_report()
    rows = {row.kind: row for row in reversed(face.muscle_rig.report)}
    assert (rows["VOLUME"].frame, rows["OVERLAP"].frame) == (PUCKER, 3)
    assert rows["OVERLAP"].value == pytest.approx(values.max(), abs=0.01)
    ops.go_to_frame(frame=PUCKER)
    assert bpy.context.scene.frame_current == PUCKER


def test_a_painted_influence_fades_the_correction_and_the_bake(face):
    whole, weights = correction(face, PUCKER), 0.5 * (local(face)[:, 0] > 0)
    plain = evaluated(face) - whole
    paint(face, "Left", weights)
    face.muscle_rig.influence_group = "Left"
    np.testing.assert_allclose(correction(face, PUCKER), whole * weights[:, None], atol=1e-3)
    ops.bake(mode="ANIMATION")
    np.testing.assert_allclose(evaluated(face) - plain, whole * weights[:, None], atol=0.05)


def test_the_dials_set_the_constants_and_no_volume_means_little_correction(face):
    data, firm = face.muscle_rig, size(correction(face, PUCKER))
    assert (data.keep_volume, data.softness) == pytest.approx((1, 0.5))
    data.keep_volume, data.softness, data.contact = 0, 1, False
    assert (data.bulk_modulus, data.flesh_track_length) == pytest.approx((10, 24))
    data.softness = 0
    ops.simulate()
    assert size(correction(face, PUCKER)) < firm / 2


def test_the_sample_face_is_added_at_the_cursor(scene):
    scene.cursor.location = 1, 2, 3
    ops.add_sample_face()
    face = bpy.context.active_object
    assert tuple(face.location) == (1, 2, 3) and len(keys_of(face)) == 53
    assert not any(key.value for key in keys_of(face)[1:])


def test_live_corrects_what_is_not_simulated_and_is_never_saved(face, tmp_path):
    scene, stored = bpy.context.scene, correction(face, PUCKER)
    face.data.shape_keys.animation_data_clear()
    ops.clear_frames()
    assert size(correction(face)) == 0
    face.muscle_rig.live = True
    assert size(stored) > VISIBLE and size(correction(face) - stored) < 0.06
    keys_of(face)["mouthPucker"].value = 0
    assert size(correction(face)) < 1e-3
    keys_of(face)["mouthPucker"].value = 1
    ops.simulate(frame_start=PUCKER, frame_end=PUCKER)
    for subframe in (0, 0.5):  # stored, then half of each
        assert size(correction(face, PUCKER, subframe) - stored) < 0.06
    scene.frame_set(1)
    meshes = len(bpy.data.meshes)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "live.blend"), copy=True)
    with bpy.data.libraries.load(str(tmp_path / "live.blend")) as (saved, _):
        assert len(saved.meshes) == meshes - 1
    face.muscle_rig.live = False
    assert size(correction(face, 1)) == 0
