"""Fit to Scan. The scans are copies of the face as Blender shows it. Lengths are in mm."""

import time

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector

import heads
from characters import JAW, drive, keys_of, local, paint, set_keys, shown, transform
from muscle_rig.core.worker.process import in_worker
from muscle_rig.operators.scan.fit import FitScan
from operators.shots import MIX, POSES, PUCKER, VISIBLE, correction, curves, evaluated, ops, size, snapshot
from sample_scenes.objects import activate, add_keyed_object, animate

ASIDE = transform((0.3, 0.1, -0.2), (0.4, 2.0, -1.0), (25, 25, 25))


def scan_of(face, name="Scan", points=None, polygons=()):
    scan = add_keyed_object(name, shown([face]) if points is None else points, polygons, {})
    scan.matrix_world = ASIDE
    activate(face)
    return scan


def posed_scan(face, name="Scan", polygons=(), **pose):
    head = heads.procedural_head()
    points = head.positions(np.array([pose.get(key, 0) for key in head.key_names]), np.zeros((0, 3, 4)))
    return scan_of(face, name, points, polygons)


def assert_pose(face, tolerance=0.01, **pose):
    keys = keys_of(face)[1:]
    np.testing.assert_allclose([key.value for key in keys], [pose.get(key.name, 0) for key in keys], atol=tolerance)


def fit(**arguments):
    ops.fit_scan(**{"model": "BLENDSHAPES"} | arguments)


def state():
    return snapshot(), [np.array(obj.matrix_basis).tobytes() for obj in bpy.data.objects]


@pytest.fixture
def still(face):
    face.data.shape_keys.animation_data_clear()
    return face


def test_the_simulation_fits_its_own_face_better_than_the_keys_and_is_shown(face):
    bpy.context.scene.frame_set(MIX)
    scan, old = scan_of(face), face.data.shape_keys.animation_data.action
    bpy.context.scene.frame_set(9)
    set_keys([face], mouthPucker=0, jawOpen=0)
    fit(target="Scan", model="SIMULATION")
    bpy.context.scene.frame_set(PUCKER)
    assert_pose(face, **POSES[PUCKER])
    assert size(correction(face, 9)) > VISIBLE and size(evaluated(face) - evaluated(scan)) < 0.15
    assert_pose(face, **POSES[MIX])
    assert old.use_fake_user and face.data.shape_keys.animation_data.action != old

    plain, simulated = face.muscle_rig.scan.results
    assert (plain.name, simulated.name) == ("BLENDSHAPES", "SIMULATION") and simulated.rms < plain.rms / 4
    assert set(simulated.controls.keys()) == set(POSES[MIX])
    assert len(simulated.muscles)
    for muscle in simulated.muscles:
        assert muscle.value == pytest.approx(face.muscle_rig.muscles[muscle.name].activation, abs=1e-3)


def test_the_heat_map_lies_on_the_face_and_shows_a_bump_where_it_is(still):
    points = local(still)
    bump = np.linalg.norm(points - (0.03, -0.01, 0.045), axis=1) < 0.01
    scan_of(still, points=points - np.outer(bump, (0, 0.002, 0)))
    still.matrix_world = transform((1, 2, 3), (0, 0, 1))
    fit(target="Scan")
    [heat_map] = still.children
    assert heat_map.hide_viewport and still.muscle_rig.scan.results[0].largest == pytest.approx(2, abs=0.15)
    still.muscle_rig.scan.heat_maps = {"BLENDSHAPES"}
    hot = np.array([item.value for item in heat_map.data.attributes["error"].data]) > 1
    heat_map.modifiers.clear()
    np.testing.assert_allclose(np.sort(evaluated(heat_map)[hot], 0), np.sort(evaluated(still)[bump], 0), atol=0.01)


def test_remove_leaves_the_pose_but_no_heat_map_or_mark(still):
    still.muscle_rig.scan.target = posed_scan(still, jawOpen=0.5)
    ops.mark_scan(point="chin")
    fit()
    ops.remove()
    assert sorted(bpy.data.objects.keys()) == ["Face", "Scan"]
    assert_pose(still, jawOpen=0.5)


def test_locks_masks_and_ranges_hold(still):
    scan, settings = posed_scan(still, mouthPucker=0.9, browInnerUp=0.8, eyeBlinkLeft=0.2), still.muscle_rig.scan
    ops.list_controls()
    settings.controls["eyeBlinkLeft"].locked, keys_of(still)["eyeBlinkLeft"].value = True, 0.25
    keys_of(still)["browInnerUp"].slider_max = 0.75
    paint(still, "Upper", local(still)[:, 2] > -0.02)
    settings.target, settings.mask_group, settings.move_scan = scan, "Upper", False
    before = scan.matrix_world.copy()
    fit()
    assert_pose(still, 0.03, browInnerUp=0.75, eyeBlinkLeft=0.25)
    assert scan.matrix_world == before and not still.data.shape_keys.animation_data


def test_marks_place_a_scrap_of_a_scan_and_too_few_are_refused(still):
    head = heads.procedural_head()
    kept = head.triangles[(head.neutral[head.triangles][..., 2] < -0.05).all(axis=1)]
    scan = still.muscle_rig.scan.target = posed_scan(still, polygons=kept.tolist(), mouthSmileLeft=0.7)
    marks = {"mouth_corner.L": (32, -8, -60), "mouth_corner.R": (-23, -14, -69), "chin": (2, -15, -106)}
    for count, (name, point) in enumerate(marks.items()):
        if count:
            with pytest.raises(RuntimeError, match="three marked points"):
                fit(match="SURFACE")
        ops.mark_scan(point=name, location=ASIDE @ (Vector(point) / 1000))
    fit(match="SURFACE")
    assert keys_of(still)["mouthSmileLeft"].value == pytest.approx(0.7, abs=0.05)
    ops.clear_scan_marks()
    assert not scan.children


def test_a_jaw_bone_and_a_driven_key_are_fitted_through_their_controls(skin):
    for obj in bpy.data.objects:
        if obj.type == "MESH" and obj.data.shape_keys:
            obj.data.shape_keys.animation_data_clear()
    armature = skin.parent
    armature["pout"], jaw = 0.8, armature.pose.bones[JAW]
    drive(keys_of(skin)["mouthPucker"], "value", "(v + v * v) / 2", v=(armature, '["pout"]'))
    jaw.rotation_euler.x = 0.1
    ops.clear_frames()
    scan = scan_of(skin)
    armature["pout"], jaw.rotation_euler = 0.0, Euler()
    ops.list_controls()
    for control in skin.muscle_rig.scan.controls:
        control.locked = not control.name.startswith(("Armature", f"{JAW}: rotation", "mouthSmile"))
    fit(target="Scan")
    assert (armature["pout"], jaw.rotation_euler.x) == pytest.approx((0.8, 0.1), abs=0.005)
    assert size(evaluated(skin) - evaluated(scan)) < 0.1


def test_a_collection_is_keyframed_in_the_order_of_its_numbers_and_smoothed(still):
    scans, jittery = bpy.data.collections.new("Take"), 0.5 + 0.03 * (-1) ** np.arange(7)
    bpy.context.scene.collection.children.link(scans)
    for number, value in enumerate(jittery, 7):
        scans.objects.link(posed_scan(still, f"scan {number}", jawOpen=value, browInnerUp=number / 20))
    still.muscle_rig.scan.smoothing = 1
    fit(collection="Take", frame_start=21)
    played = {c.data_path: [c.evaluate(frame) for frame in range(21, 28)] for c in curves(still.data.shape_keys)}
    np.testing.assert_allclose(played['key_blocks["browInnerUp"].value'], np.arange(7, 14) / 20, atol=0.005)
    np.testing.assert_allclose(played['key_blocks["jawOpen"].value'][1:-1], 0.5, atol=0.01)


def test_an_animated_mesh_is_followed_by_surface_through_a_blink(still):
    poses = {1: {"mouthPucker": 0.4}, 2: {"jawOpen": 0.3, "eyeBlinkLeft": 1}, 3: {"jawOpen": 0.6}}
    actor = heads.add_object(heads.procedural_head(), "Actor")
    animate(actor, poses)
    for frame in poses:
        actor.location.x, actor.rotation_euler.z = 0.01 * frame, 0.1 * frame
        for path in ("location", "rotation_euler"):
            actor.keyframe_insert(path, frame=frame)
    activate(still)
    fit(target="Actor", match="SURFACE", frame_start=1, frame_end=3)
    for frame, pose in poses.items():
        bpy.context.scene.frame_set(frame)
        assert_pose(still, 0.06, **pose)
        assert size(evaluated(still) - evaluated(actor)) < 0.8


def bad_points(kind):
    points = heads.procedural_head().neutral
    if kind == "egg":
        directions = np.random.default_rng(0).normal(size=(8000, 3))
        return directions / np.linalg.norm(directions, axis=1, keepdims=True) * (0.075, 0.095, 0.115)
    return {"empty": points[:0], "fewer": points[1:], "nan": np.vstack([points[1:], [np.nan] * 3])}[kind]


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("empty", {}, "has 0 points"),
        ("fewer", {"match": "INDEX"}, "cannot be matched by index"),
        ("nan", {}, "not numbers"),
        ("egg", {}, "No face was found"),
        ("fewer", {"target": "Face"}, "the face itself"),
        ("fewer", {"target": "Nothing"}, 'no object "Nothing"'),
        ("fewer", {"frame_start": 1, "frame_end": 50_000}, "at most 10,000"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(still, kind, arguments, message):
    scan_of(still, points=bad_points(kind))
    set_keys([still], jawOpen=0.3)
    before = state()
    with pytest.raises(RuntimeError, match=message):
        fit(**{"target": "Scan"} | arguments)
    assert state() == before


def test_a_worker_shows_the_face_converging_and_stopping_it_changes_nothing(still):
    still.muscle_rig.scan.target = scan = posed_scan(still, jawOpen=0.5)
    before = state()

    class Stopped(FitScan):
        """A button's run, up to Esc. The bpy module has no event loop to press it in."""

        bl_idname = "muscle_rig.stopped"

        def apply(self, context, face):
            steps = self.work(face, in_worker)
            while keys_of(face)["jawOpen"].value < 0.4:
                next(steps)
                time.sleep(0.02)
            assert scan.scale.x == pytest.approx(1, abs=0.02)
            steps.close()

    bpy.utils.register_class(Stopped)
    try:
        ops.stopped()
    finally:
        bpy.utils.unregister_class(Stopped)
    assert state() == before
