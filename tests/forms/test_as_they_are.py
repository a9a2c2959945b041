"""Skins in several objects, halves, sculpts, what a face wears, and its hair. Lengths are in mm."""

import bpy
import numpy as np
import pytest
from scipy.spatial import KDTree

import characters as c
from forms.trials import POSES, assert_same_correction, perform, rms, run, shown_frames
from gallery import kinds
from heads import add_object, procedural_head
from muscle_rig.scene.face.reading import read_face
from muscle_rig.scene.rig.rigged import own_parts
from sample_scenes.objects import activate

pytestmark = pytest.mark.usefixtures("scene")
ops = bpy.ops.muscle_rig


def seam_gaps(parts, trial):
    count = len(parts[0].data.vertices)
    apart, twins = KDTree(trial.neutral[:count]).query(trial.neutral[count:])
    own, other = twins[apart < 0.1], count + np.flatnonzero(apart < 0.1)
    assert np.abs(trial.corrections[:, own]).max() > 0.5
    return np.abs(trial.corrections[:, own] - trial.corrections[:, other])


def test_a_skin_in_two_objects_is_one(plain):
    parts = kinds.in_two(procedural_head(), lambda centres: centres[:, 2] > -0.052)
    perform(parts)
    trial = run(parts)
    assert_same_correction(trial, plain)
    assert not seam_gaps(parts, trial).any()


def test_a_seam_that_cannot_be_welded_does_not_open():
    parts = kinds.in_two(procedural_head(), lambda centres: centres[:, 2] > -0.093, open_by=2e-5)
    perform(parts)
    assert seam_gaps(parts, run(parts)).max() < 0.05


def test_a_half_under_a_mirror_is_corrected_whole_and_not_only_symmetrically(plain):
    face = kinds.mirrored(procedural_head())
    perform([face], POSES[:2])
    assert_same_correction(run([face], 2), type(plain)(*(frames[:2] for frames in plain)))
    ops.build(quality="DRAFT")
    face.muscle_rig.muscles["zygomaticus_major.L"].extra_activation = 1
    rest = shown_frames([face], 1)[0]
    ops.simulate(frame_start=1, frame_end=1)
    pulls = np.linalg.norm(shown_frames([face], 1)[0] - rest, axis=1)
    assert pulls[rest[:, 0] > 20].max() > 3 * pulls[rest[:, 0] < -20].max()
    with pytest.raises(RuntimeError, match="half a mesh"):
        ops.bake(mode="ANIMATION")


def test_a_key_that_splits_a_mirrors_seam_is_named():
    face = kinds.mirrored(procedural_head())
    c.keys_of(face)["mouthPress"].data[int(np.abs(c.local(face)[:, 0]).argmin())].co.x += 0.001
    ops.check_face()
    [warning] = [own.text for own in face.muscle_rig.findings if own.severity == "WARNING"]
    assert "Mirror's seam" in warning and ": mouthPress." in warning


def test_a_mirror_swaps_the_bones_of_the_two_sides():
    face, armature = kinds.mirrored(procedural_head()), c.add_armature()
    weights = c.head_weights(c.local(face))
    armature.data.bones[c.BROW].name, armature.data.bones[c.CHEST].name = "brow.L", "brow.R"
    c.bind(face, armature, {"brow.L": weights[c.BROW], "brow.R": 0.0, c.HEAD: 1 - weights[c.BROW]})
    model, binding = read_face([face])
    c.pose_at_random(armature, 0)
    c.set_keys([face], mouthSmile=0.6)
    assert "brow.R" in binding.bone_names and c.misses([face], model, binding).max() < 1e-6


@pytest.mark.parametrize("is_skinned_first", [False, True])
@pytest.mark.slow
def test_a_multiresolution_is_corrected_as_a_subdivision_is(is_skinned_first):
    trials = []
    for is_sculpted in False, True:
        bpy.ops.wm.read_homefile(use_empty=True)
        face = add_object(procedural_head())
        if is_skinned_first:
            armature = c.add_armature()
            c.bind(face, armature, c.head_weights(c.local(face)))
            armature.pose.bones[c.CHEST].rotation_euler = 0.5, 0.8, 0
        if is_sculpted:
            kinds.sculpted(face)
            face.modifiers.move(face.modifiers.find("Multires"), len(face.modifiers) - 1)
        else:
            face.modifiers.new("Subdivision", "SUBSURF").levels = 1
        perform([face])
        trials.append(run([face]))
    assert np.abs(trials[0].corrections).max() > 2 and rms(trials[0].corrections - trials[1].corrections) < 0.02


def test_under_a_multiresolution_a_changed_key_shows_the_plain_face():
    face = kinds.sculpted(add_object(procedural_head()))
    c.set_keys([face], mouthPucker=0.5)
    plain = shown_frames([face], 1)
    ops.build(quality="DRAFT")
    c.set_keys([face], mouthPucker=1)
    ops.simulate(frame_start=1, frame_end=1)
    c.set_keys([face], mouthPucker=0.5)
    assert np.array_equal(shown_frames([face], 1), plain)


def test_glasses_a_stud_and_a_hat_are_offered_as_colliders():
    face = kinds.dressed(add_object(procedural_head()))
    ops.build(quality="DRAFT")
    offer = 'It wears "Glasses", "Hat", "Stud"'
    assert own_parts(face) == [face] and any(offer in finding.text for finding in face.muscle_rig.findings)
    ops.add_colliders()
    assert sorted(face.muscle_rig.colliders.objects.keys()) == ["Glasses", "Stud"]
    with pytest.raises(RuntimeError, match='deep inside: "Hat"'):
        ops.add_colliders()
    bpy.data.objects["Hat"].location = 0, 0, 0.016
    ops.add_colliders()
    assert not any(offer in finding.text for finding in face.muscle_rig.findings)
    with pytest.raises(RuntimeError, match="wears nothing"):
        ops.add_colliders()


def test_hair_curves_ride_on_the_corrected_skin():
    face = add_object(procedural_head())
    points = c.local(face)
    cells = np.arange(len(face.data.polygons))[:, None, None]  # each triangle has a place of its own
    uvs = (np.concatenate(np.divmod(cells, 100), axis=2) + np.array([(0, 0), (0.8, 0), (0, 0.8)])) / 100
    face.data.uv_layers.new().uv.foreach_set("vector", uvs.ravel())
    bpy.ops.object.curves_empty_hair_add()
    hair = bpy.context.view_layer.objects.active
    triangle = np.linalg.norm(points[procedural_head().triangles].mean(1) - (0.012, -0.02, -0.093), axis=1).argmin()
    root = procedural_head().triangles[triangle]
    hair.data.add_curves([2])
    hair.data.attributes["position"].data.foreach_set(
        "vector", (points[root].mean(0) + np.outer((0, 0.01), (0, -1, 0))).ravel()
    )
    hair.data.attributes.new("surface_uv_coordinate", "FLOAT2", "CURVE").data[0].vector = uvs[triangle].mean(0)
    activate(face)
    c.set_keys([face], mouthPucker=1, mouthFunnel=0.6)
    plain = c.shown([face])[root].mean(0)
    ops.build(quality="DRAFT")
    ops.simulate(frame_start=1, frame_end=1)
    skin, curves = c.shown([face])[root].mean(0), hair.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert np.linalg.norm(skin - plain) > 3e-4 and np.linalg.norm(np.subtract(curves.points[0].position, skin)) < 2e-5
    assert any("rides on the corrected skin" in finding.text for finding in face.muscle_rig.findings)
