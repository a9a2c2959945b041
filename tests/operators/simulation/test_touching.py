"""Simulate Shot: several characters, who touch with their heads and hands. Blender's own trees measure that."""

import bpy
import bmesh
import numpy as np
import pytest
from mathutils import Matrix
from mathutils.bvhtree import BVHTree

import heads
from characters import CHEST, HEAD, add_armature, bind, keys_of, local
from muscle_rig.operators import base
from muscle_rig.operators.overlays.views import ShowCorrection
from muscle_rig.operators.rig.run_all import RunAll
from muscle_rig.operators.simulation.simulate_shot import SimulateShot
from muscle_rig.scene.simulation import catching_up, checking
from operators.renders import rendered_correction
from operators.shots import (
    PUCKER,
    correction,
    evaluated,
    exaggerate,
    frames_in_state,
    ops,
    reopen,
    save,
    size,
    snapshot,
    solved_count,
    stale_frames,
)
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import activate
from tools.event_loop import as_in_a_window, press

MEETING, DEPTH = 1, 6.0  # the frame, at which no key is in use; and mm
SKIN = heads.procedural_part_vertices()["skin"]
HAND = np.array((0.3, 0, -0.4))  # at rest


def tree_of(obj, vertices):
    polygons = [own.vertices[:] for own in obj.data.polygons if vertices[0] <= own.vertices[0] <= vertices[-1]]
    return BVHTree.FromPolygons(evaluated(obj).tolist(), polygons)


def clearance(points, tree, toward):
    """How far the points could go toward the surface before one meets it; less than 0 if one is already inside."""
    distances = (tree.ray_cast(point - 100 * np.array(toward), toward)[3] for point in points)
    return min(distance for distance in distances if distance is not None) - 100


def gap(face, twin):
    bpy.context.scene.frame_set(MEETING)
    return clearance(evaluated(face)[SKIN], tree_of(twin, SKIN), (0, -1, 0))


def keyframe_place(obj, frame, y):
    obj.location.y = y
    obj.keyframe_insert("location", frame=frame)


@pytest.fixture(scope="module")
def meeting_files(files, tmp_path_factory):
    """A face and a larger one, rolled and set higher, run into each other at one frame: apart.blend, and met.blend."""
    folder = tmp_path_factory.mktemp("meeting")
    with empty_scene_with_add_on():
        face = reopen(files / "simulated.blend")
        bpy.ops.object.duplicate()
        twin = bpy.context.object
        twin.name, twin.rotation_euler, twin.scale, twin.location.z = "Twin", (0, 0.3, np.pi), (1.1,) * 3, 0.008
        keyframe_place(twin, MEETING + 1, -0.5)
        keyframe_place(twin, MEETING, -0.1)
        keyframe_place(twin, MEETING, -0.1 + (gap(face, twin) + DEPTH) / 1000)
        save(folder / "apart.blend")
        bpy.context.view_layer.objects.active = None
        ops.simulate_shot()
        save(folder / "met.blend")
    return folder


@pytest.fixture
def apart(meeting_files, scene):
    return reopen(meeting_files / "apart.blend"), bpy.data.objects["Twin"]


@pytest.fixture
def met(meeting_files, scene):
    return reopen(meeting_files / "met.blend"), bpy.data.objects["Twin"]


def test_both_faces_yield_until_they_just_touch(met):
    assert abs(gap(*met)) < 0.5
    for face in met:
        assert DEPTH / 3 < size(correction(face, MEETING)) < DEPTH * 3 / 4


def test_simulate_alone_leaves_them_through_each_other_as_it_always_did(apart, capfd):
    assert solved_count(capfd) == 0
    assert gap(*apart) == pytest.approx(-DEPTH, abs=0.01)


def test_only_the_touched_frame_is_solved_and_the_order_does_not_matter(meeting_files, met, capfd):
    expected = [correction(face, MEETING) for face in met]
    face, objects = reopen(meeting_files / "apart.blend"), bpy.context.scene.collection.objects
    objects.unlink(face)
    objects.link(face)
    capfd.readouterr()
    ops.simulate_shot()
    report = capfd.readouterr().out
    assert report.count("poses solved: 1.") == 2 and report.index('"Twin"') < report.index('"Face"')
    for name, own in zip(("Face", "Twin"), expected):
        assert size(correction(bpy.data.objects[name], MEETING) - own) < 0.01


@pytest.mark.parametrize("change", ["moved", "posed", "sculpted", "deleted", "switched off"])
def test_a_change_of_one_makes_only_the_others_touched_frames_stale(met, change):
    face, twin = met
    if change == "moved":
        keyframe_place(twin, MEETING, twin.location.y - 0.001)
    elif change == "posed":
        keys_of(twin)["cheekPuff"].value = 0.5
    elif change == "sculpted":
        exaggerate(twin, "cheekPuff")
    elif change == "deleted":
        bpy.data.objects.remove(twin)
    else:
        twin.muscle_rig.touch = False
    assert size(correction(face, MEETING)) == 0
    assert stale_frames(face) == [MEETING]


def test_in_a_window_a_new_keyframe_of_one_has_both_solved_again(meeting_files, scene):
    with as_in_a_window() as loop:
        faces = reopen(meeting_files / "met.blend"), bpy.data.objects["Twin"]
        place = faces[1].location.y
        bpy.context.scene.frame_set(PUCKER)
        loop.until(lambda: not any(map(checking.is_waiting, faces)))
        keyframe_place(faces[1], MEETING, place - DEPTH / 2000)
        bpy.context.scene.frame_set(PUCKER)
        loop.until(lambda: frames_in_state(faces[0], "0") == [MEETING])
        loop.until(lambda: not any(checking.is_waiting(own) or catching_up.is_under_way(own) for own in faces))
    assert abs(gap(*faces)) < 0.5 and size(correction(faces[0])) < DEPTH / 2


def test_the_button_before_switches_both_and_a_script_only_one(met):
    activate(met[0])
    ops.show_correction(show=False)
    assert [face.modifiers[0].show_viewport for face in met] == [False, True]
    press(ShowCorrection, show=False)
    assert gap(*met) == pytest.approx(-DEPTH, abs=0.1)


def test_hiding_one_or_placing_both_elsewhere_changes_nothing(met):
    face, twin = met
    stage = face.parent = twin.parent = bpy.data.objects.new("Stage", None)
    bpy.context.scene.collection.objects.link(stage)
    stage.location, stage.rotation_euler.z = (2, 1, 0.5), 1.0
    twin.hide_render = twin.hide_viewport = True
    assert stale_frames(face) == []
    assert size(rendered_correction(face, MEETING)) > DEPTH / 3


def test_a_face_that_a_button_builds_touches_at_once(met, monkeypatch):
    face, twin = met
    activate(face)
    ops.remove()
    face.muscle_rig.preset = "DEFAULT"
    assert stale_frames(twin) == [MEETING]
    monkeypatch.setattr(base, "in_worker", lambda job, *arguments: job(*arguments))
    press(RunAll, quality="DRAFT", frame_end=MEETING)
    assert stale_frames(face) == stale_frames(twin) == [] and abs(gap(face, twin)) < 0.5


def test_a_failure_names_the_character_and_changes_nothing(apart):
    face, twin = apart
    twin.muscle_rig.stiffness_group = "Gone"
    before = snapshot()
    with pytest.raises(RuntimeError, match=r'"Twin" has no vertex group'):
        ops.simulate_shot()
    assert snapshot() == before and not face.muscle_rig.is_in_shot and size(correction(face, MEETING)) == 0


def test_esc_keeps_the_finished_character_and_a_disabled_one_is_named(apart, capfd):
    face, twin = apart
    outcome, seen = press(SimulateShot, lambda progress: progress.task.startswith("Twin") and progress.fraction > 0.5)
    assert outcome == {"FINISHED"} and [own.fraction for own in seen] == sorted(own.fraction for own in seen)
    assert (stale_frames(face), stale_frames(twin)) == ([], [MEETING])
    face.hide_viewport = True
    ops.simulate_shot()
    assert '"Face" is disabled' in capfd.readouterr().out
    face.hide_viewport = False
    assert abs(gap(face, twin)) < 0.5


def add_hand(plain, is_separate):
    """A ball on an arm. Returns its object and its vertices."""
    hand = plain
    if is_separate:
        hand = bpy.data.objects.new("Hand", bpy.data.meshes.new("Hand"))
        bpy.context.scene.collection.objects.link(hand)
    first, mesh = len(hand.data.vertices), bmesh.new()
    mesh.from_mesh(hand.data)
    made = bmesh.ops.create_icosphere(mesh, subdivisions=3, radius=0.012, matrix=Matrix.Translation(HAND))
    for vertex in made["verts"]:
        for layer in mesh.verts.layers.shape.values():
            vertex[layer] = vertex.co
    mesh.to_mesh(hand.data)
    ball, armature = np.arange(first, len(hand.data.vertices)), add_armature()
    bpy.ops.object.mode_set(mode="EDIT")
    arm = armature.data.edit_bones.new("arm")
    arm.head, arm.tail, arm.parent = HAND, np.add(HAND, (0, 0.1, 0)), armature.data.edit_bones[CHEST]
    bpy.ops.object.mode_set(mode="OBJECT")
    for obj in {plain, hand}:
        on_hand = (local(obj)[:, 0] > 0.2).astype(float)
        bind(obj, armature, {HEAD: 1 - on_hand, "arm": on_hand})
    return hand, ball


@pytest.mark.parametrize("whose", ["its own", "its own, separate", "another's"])
def test_a_hand_presses_a_cheek(plain, whose):
    hand, ball = add_hand(plain, is_separate=whose.endswith("separate"))
    activate(plain)
    ops.build(quality="DRAFT")
    if whose == "another's":
        plain.parent.select_set(True)
        bpy.ops.object.duplicate()
        hand = bpy.context.object
        hand.parent.location.x = 0.5
    arm = hand.parent.pose.bones["arm"]

    def room():
        return clearance(evaluated(plain)[SKIN], tree_of(hand, ball), (0, -1, 0))

    def reach(frame, y):
        arm.location = (0.04, y, -0.05) - HAND - hand.parent.location
        arm.keyframe_insert("location", frame=frame)
        bpy.context.scene.frame_set(frame)

    reach(PUCKER, -0.2)
    reach(MEETING, -0.05)
    reach(MEETING, -0.05 + (room() + DEPTH) / 1000)
    assert room() == pytest.approx(-DEPTH, abs=0.01)
    ops.simulate_shot(frame_end=PUCKER)
    bpy.context.scene.frame_set(MEETING)
    assert abs(room()) < 0.6
    reach(PUCKER, -0.15)
    assert stale_frames(plain) == []
    reach(MEETING, -0.15)
    assert stale_frames(plain) == [MEETING]
