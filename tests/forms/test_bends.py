"""Bendy bones, Preserve Volume and lattices are seen as Blender shows them. Lengths are in mm."""

import bpy
import numpy as np
import pytest

import characters as c
from forms.snapshots import snapshot
from gallery import judging, kinds
from heads import add_object, procedural_head
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.scene.playback import display
from muscle_rig.scene.rig.rigged import load_morphs, load_rigged
from muscle_rig.scene.rig.settings import read_settings
from sample_scenes import rigify_face
from sample_scenes.objects import activate

pytestmark = pytest.mark.usefixtures("scene")


def add_lattice(face, spline):
    lattice = bpy.data.objects.new("Lattice", bpy.data.lattices.new("Lattice"))
    bpy.context.scene.collection.objects.link(lattice)
    lattice.data.points_u, lattice.data.points_v, lattice.data.points_w = 3, 4, 5
    lattice.data.interpolation_type_u = lattice.data.interpolation_type_v = lattice.data.interpolation_type_w = spline
    lattice.matrix_world = c.transform((0, 0.04, -0.03), (0.1, 0, 0.2), (0.2, 0.2, 0.2))
    lattice.shape_key_add()
    key = lattice.shape_key_add(name="Squash")
    for point, shift in zip(key.data, np.random.default_rng(0).normal(0, 0.02, (len(key.data), 3))):
        point.co = np.multiply(point.co, (1.1, 1, 0.75)) + shift
    key.value = 0
    face.modifiers.new("Lattice", "LATTICE").object = lattice
    return key


def seen_and_shown(face):
    """The plain face as the simulation takes it and as Blender shows it, and the pose."""
    rigged, influence = load_rigged(face), display.get_influence(face)
    display.set_influence(face, 0)
    pose, to_world = rigged.placed_pose(bpy.context.evaluated_depsgraph_get())
    rig, shown = rigged.built.rig, transformed(np.linalg.inv(to_world), c.shown([face]))
    display.set_influence(face, influence)
    own = np.flatnonzero(np.isin(rig.survey.welded, rig.moved))
    return rig.survey.face.posed(pose)[rig.survey.welded[own]], shown[own], pose


def test_each_deformer_is_seen_as_blender_shows_it():
    face, armature = add_object(procedural_head()), c.add_armature()
    weights = c.head_weights(c.local(face))
    skinning = c.bind(face, armature, {c.JAW: weights[c.JAW], c.HEAD: 1 - weights[c.JAW]})
    face = judging.built(face, "DRAFT")
    jaw = armature.pose.bones[c.JAW]
    jaw.rotation_euler, jaw.scale, armature.pose.bones[c.NECK].rotation_euler = (
        (0.4, 0.2, 0.1),
        (1, 1.1, 1),
        (0.2, 0.3, 0),
    )
    c.set_keys([face], mouthPucker=0.7)

    def assert_seen(within):
        seen, shown, pose = seen_and_shown(face)
        assert np.abs(pose.bends.offsets).max() > 0.5
        assert np.abs(seen - shown).max() < within

    assert seen_and_shown(face)[2].bends is None
    skinning.use_deform_preserve_volume = True
    assert_seen(0.05)
    skinning.use_deform_preserve_volume = False
    blend = face.modifiers.new("Blend", "ARMATURE")
    blend.object, blend.vertex_group = armature, c.JAW
    blend.use_multi_modifier = blend.use_deform_preserve_volume = True
    face.modifiers.move(face.modifiers.find("Blend"), face.modifiers.find("Armature") + 1)
    assert_seen(0.05)
    face.modifiers.remove(blend)
    jaw.bone.bbone_segments, jaw.bbone_curveinx, jaw.bbone_rollout = 6, 0.01, 0.2
    c.set_keys([face], mouthPucker=0)  # a vertex keeps the segment that it has at rest
    assert_seen(0.05)
    c.set_keys([face], mouthPucker=0.7)
    jaw.bone.bbone_segments = 1
    for spline in "KEY_LINEAR", "KEY_CARDINAL", "KEY_CATMULL_ROM", "KEY_BSPLINE":
        add_lattice(face, spline).value = 0.5
        modifier = [own for own in face.modifiers if own.type == "LATTICE"][-1]
        modifier.strength, modifier.vertex_group = 0.8, c.HEAD * (spline == "KEY_LINEAR")
        assert_seen(0.05)


def test_the_correction_comes_out_of_a_lattice_as_it_was_solved_and_goes_stale_with_it():
    face = add_object(procedural_head())
    squash = add_lattice(face, "KEY_BSPLINE")
    face = judging.built(face, "DRAFT")
    c.set_keys([face], mouthClose=0.2, mouthPucker=0.8)
    squash.value = 1
    bpy.ops.muscle_rig.simulate(frame_start=1, frame_end=1)
    bpy.context.scene.frame_set(1)
    rigged, pose = load_rigged(face), seen_and_shown(face)[2]
    solved = Simulation(rigged.built.rig, load_morphs(face), read_settings(rigged)).solve(pose).correction

    def correction():
        back = np.linalg.inv(rigged.to_world(bpy.context.evaluated_depsgraph_get()))
        return transformed(back, c.shown([face]))[rigged.built.rig.moved] - seen_and_shown(face)[1]

    assert np.abs(solved).max() > 1 and np.abs(correction() - solved).max() < 0.15
    squash.value = 0.5
    assert not correction().any()


@pytest.mark.parametrize("preset", ["DEFAULT", "LIVING"])
def test_a_lattice_that_squashes_the_neutral_is_left_alone(preset):
    face, armature = add_object(procedural_head()), c.add_armature()
    c.bind(face, armature, {c.HEAD: 1.0})
    add_lattice(face, "KEY_BSPLINE").value = 1
    face = judging.built(face, "DRAFT")
    face.muscle_rig.preset, face.muscle_rig.gravity = preset, 0
    armature.pose.bones[c.NECK].rotation_euler = 0.1, 0.2, 0
    assert np.abs(seen_and_shown(face)[2].bends.offsets).max() > 10
    assert np.abs(np.subtract(*judging.plain_and_simulated(face, 1))).max() < 0.05


def test_a_rigify_face_is_seen_and_corrected():
    face = rigify_face.add_rigify_face()[0]
    names = judging.performed(face, 0)
    before = snapshot()
    face = judging.built(face, "DRAFT")
    assert not [finding.text for finding in face.muscle_rig.findings if finding.severity != "INFO"]
    shapes = judging.plain_and_simulated(face, 1 + len(names))
    verdicts = dict(zip(names, judging.verdicts(shapes, judging.triangles_of(face))))
    assert np.abs(np.subtract(*shapes[:, 0])).max() < 0.005
    assert verdicts["Lips pressed"].crossings < -5 and verdicts["Jaw open"].change < 5
    bpy.context.scene.frame_set(2 + names.index("Smile"))
    seen, shown, pose = seen_and_shown(face)
    assert np.abs(pose.bends.offsets).max() > 0.5 and np.abs(seen - shown).max() < 0.05
    bpy.ops.muscle_rig.remove()
    bpy.context.scene.frame_set(1)
    assert snapshot() == before


@pytest.mark.slow
def test_a_face_with_a_jaw_bone_and_no_keys_can_do_all_that_needs_none(tmp_path):
    face = judging.built(kinds.boned(procedural_head()), "DRAFT")
    face.muscle_rig.preset, bpy.context.scene.frame_end = "LIVING", 3
    jaw = face.find_armature().pose.bones[c.JAW]
    for frame, angle in (1, 0), (3, 0.06):
        jaw.rotation_euler.x = angle
        jaw.keyframe_insert("rotation_euler", frame=frame)
    activate(face)
    ops = bpy.ops.muscle_rig
    for operator in ops.precompute, ops.simulate, ops.shot_report, ops.show_anatomy, ops.check_face:
        assert operator() == {"FINISHED"}
    face.muscle_rig.wrinkles, face.muscle_rig.cache_folder = 0, str(tmp_path)
    assert ops.simulate_to_cache() == {"FINISHED"} and not face.data.shape_keys
    bpy.context.scene.frame_set(3)
    simulated = c.shown([face])
    assert np.abs(seen_and_shown(face)[1] - seen_and_shown(face)[0]).max() < 0.05
    ops.bake(mode="CORRECTIVES", samples=40)
    ops.export_for_engine(filepath=str(tmp_path / "face.glb"), wrinkles=False)
    assert (tmp_path / "face.glb").exists()
    ops.bake(mode="ANIMATION")
    ops.remove()
    bpy.context.scene.frame_set(3)
    assert face.data.shape_keys and np.abs(c.shown([face]) - simulated).max() < 2e-4
