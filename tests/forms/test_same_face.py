"""The same geometry, saved or rigged in other ways, gets the plain face's correction."""

import bpy
import bmesh
import numpy as np
import pytest

import characters as c
from core.face import variants
from exchange import round_trip
from forms.trials import (
    POSES,
    SAME_CORRECTION,
    assert_same_correction,
    assert_small,
    corrected,
    perform,
    rms,
    run,
    shown_frames,
)
from heads import add_object, makehuman, procedural_head, procedural_part_vertices
from sample_scenes.objects import add_keyed_object

pytestmark = pytest.mark.usefixtures("scene")


def head_motion(armature):
    """The head bone's motion from rest, in the world."""
    bpy.context.view_layer.update()
    head = armature.pose.bones[c.HEAD]
    return armature.matrix_world @ head.matrix @ head.bone.matrix_local.inverted() @ armature.matrix_world.inverted()


def as_faceit(name):
    return name.replace("jawOpen", "AK_25_JawOpen")


def as_maya(name):
    return "blendShape1." + name.replace("Left", "_L")


@pytest.mark.parametrize("suffix", ["fbx", "glb"])
@pytest.mark.slow
def test_a_rigged_character_through_an_exporter(plain, suffix, tmp_path):
    _, parts = c.rigged_head()
    names = [part.name for part in parts]
    for part in parts:
        part.data.shade_flat()  # glTF then gives every triangle vertices of its own
    round_trip(tmp_path / f"head.{suffix}")
    parts = [bpy.data.objects[name] for name in names]
    perform(parts)
    assert_same_correction(run(parts), plain)


@pytest.mark.slow
def test_a_whole_body_with_clothes_and_seams_through_gltf(plain_body, tmp_path):
    body = makehuman()
    low, high = body.neutral.min(axis=0), body.neutral.max(axis=0)
    obj = add_object(variants.tube(body, (low + high) / 2, (0.25, 0.2), 0.55 * (high - low)[2]))
    centres = np.array([polygon.center for polygon in obj.data.polygons])
    for name in "abc":
        obj.data.materials.append(bpy.data.materials.new(name))
    obj.data.polygons.foreach_set("material_index", (centres[:, 0] // 0.02 % 3).astype(np.int32))
    round_trip(tmp_path / "body.glb")
    obj = bpy.data.objects["Face"]
    assert len(obj.data.vertices) > len(body.neutral) + 3000
    perform([obj])
    assert_same_correction(run([obj]), plain_body)


def test_any_unit_scale_and_axes_far_from_the_origin_with_nameless_keys(plain):
    face = procedural_head()
    obj = add_object(face)
    to_world = c.transform((300, -200, 50), (0.4, 2, 1), (40,) * 3)
    to_plain = c.transform((1, 2, 3), (np.pi / 2, 0, 0), (-0.01, 0.02, 0.01))
    obj.data.transform(to_plain.inverted(), shape_keys=True)
    obj.parent = bpy.data.objects.new("Root", None)
    bpy.context.scene.collection.objects.link(obj.parent)
    obj.parent.matrix_world, obj.matrix_basis = to_world, to_plain
    names = {name: f"Key {number}" for number, name in enumerate(face.key_names)}
    for name, nameless in names.items():
        c.keys_of(obj)[name].name = nameless
    perform([obj], rename=names.get)
    assert_same_correction(run([obj], to_head=to_world.inverted()), plain)


def test_flipped_normals_ngons_loose_vertices_and_non_manifold_edges(plain):
    obj = add_object(variants.flipped(variants.littered(procedural_head()), 0.3))
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    for polygon in list(mesh.faces)[::7]:
        beside = polygon.is_valid and [other for edge in polygon.edges for other in edge.link_faces if other != polygon]
        if beside and len(beside) == 3 and all(len(other.verts) == 3 for other in beside):
            bmesh.utils.face_join([polygon, *beside[:2]])
    mesh.to_mesh(obj.data)
    assert sum(polygon.loop_total > 4 for polygon in obj.data.polygons) > 50
    perform([obj])
    assert_same_correction(run([obj]), plain)


def test_separate_objects_in_their_own_spellings_with_a_beard_that_rides_on_the_skin(plain):
    face, skin = procedural_head(), procedural_part_vertices()["skin"]
    parts = c.separate_head(rename=as_faceit)
    x, y, z = face.neutral.T
    roots = np.flatnonzero(np.isin(np.arange(len(x)), skin) & (y < -0.018) & (abs(z + 0.088) < 0.012))
    beard = c.piece(face, roots, "beard", rename=as_maya)
    beard.location.y = -0.001
    perform(parts)
    perform(parts[3:], rename=as_faceit)
    perform([beard], rename=as_maya)
    trial = run([*parts, beard])
    assert_same_correction(trial, plain)
    on_skin, on_beard = trial.corrections[:, roots], trial.corrections[:, -len(roots) :]
    assert rms(on_beard - on_skin) < rms(on_skin) / 3  # it rides on the nearest skin, which is not quite its root
    assert not trial.corrections[:, len(skin) : -len(roots)].any()


def test_a_head_posed_far_from_its_rest_by_the_skeleton(plain):
    armature, parts = c.rigged_head()
    bones = armature.pose.bones
    bones[c.CHEST].location, bones[c.CHEST].rotation_euler, bones[c.CHEST].scale = (2, 0, 1), (1.5, 0, 0), (3,) * 3
    bones[c.NECK].rotation_euler, bones[c.HEAD].rotation_euler = (0.2, 0, 0.1), (-0.1, 0.6, 0)
    perform(parts)
    trial = run(parts, to_head=head_motion(armature).inverted())
    assert_small((trial.corrections - plain.corrections)[:, corrected(plain)])


def test_keys_that_are_driven_masked_relative_muted_wide_empty_many_and_in_the_nla(plain):
    face = procedural_head()
    delta = {name: face.key(index) for index, name in enumerate(face.key_names)}
    mask = (0.75 + 5 * face.neutral[:, 0]).clip(0.5, 1)
    delta["mouthSmileLeft"] /= mask[:, None]
    delta["mouthFunnel"] += delta["cheekPuff"]
    delta["mouthPucker"] /= -2
    obj, board = add_keyed_object("Face", face.neutral, face.triangles.tolist(), delta), c.add_armature()
    keys = c.keys_of(obj)
    c.paint(obj, "mask", mask)
    keys["mouthSmileLeft"].vertex_group = "mask"
    keys["mouthFunnel"].relative_key = keys["cheekPuff"]
    keys["mouthPucker"].slider_min = -2
    keys["mouthPress"].value, keys["mouthPress"].mute = 1, True
    for number in range(300):
        extra = obj.shape_key_add(name=f"extra {number}", from_mix=False)
        extra.value = 0
        extra.data[number].co.y -= 0.0005 * (number % 2)

    funnel = keys.id_data, 'key_blocks["mouthFunnel"].value'
    c.drive(keys["jawOpen"], "value", "10 * y", y=(board, c.JAW, "LOC_Y"))
    c.drive(keys["mouthPucker"], "value", "-2 * p", p=(board, '["pucker"]'))
    c.drive(
        keys["eyeBlinkLeft"],
        "value",
        "a * b * 0.5 / 0.63",
        a=funnel,
        b=(funnel[0], 'key_blocks["mouthSmileLeft"].value'),
    )
    for frame, pose in enumerate(POSES, 1):
        board["pucker"], board.pose.bones[c.JAW].location.y = pose.get("mouthPucker", 0.0), pose.get("jawOpen", 0) / 10
        board.keyframe_insert('["pucker"]', frame=frame)
        board.pose.bones[c.JAW].keyframe_insert("location", frame=frame)
    perform([obj], [{name: pose.get(name, 0) for name in ("mouthFunnel", "mouthSmileLeft")} for pose in POSES])
    animation = keys.id_data.animation_data
    animation.nla_tracks.new().strips.new("take", 1, animation.action)
    animation.action = None
    assert_same_correction(run([obj]), plain)


@pytest.mark.parametrize("before_the_armature", [("MASK", "SUBSURF"), ("CORRECTIVE_SMOOTH", "SOLIDIFY")], ids="+".join)
def test_modifiers_act_on_the_corrected_face(plain, before_the_armature):
    armature, parts = c.rigged_head()
    skin = parts[0]
    armature.pose.bones[c.HEAD].rotation_euler.y = 0.5
    c.paint(skin, "shown", c.local(skin)[:, 1] < 0.1)
    for kind in sorted(
        ("MASK", "CORRECTIVE_SMOOTH", "SUBSURF", "SOLIDIFY"), key=lambda k: k not in before_the_armature
    ):
        skin.modifiers.new(kind, kind)
    skin.modifiers.move(0, 2)
    skin.modifiers["MASK"].vertex_group = "shown"
    skin.modifiers["SOLIDIFY"].thickness = 0.0005
    skin.modifiers["CORRECTIVE_SMOOTH"].iterations = 1
    if "MASK" in before_the_armature:  # Corrective Smooth cannot follow a change of topology without being bound
        skin.modifiers.move(3, 0)
    perform(parts)
    trial = run([skin])

    # The plain face's correction as ordinary keys, through the same modifiers.
    for number, correction in enumerate(plain.corrections):
        key = skin.shape_key_add(name=f"answer {number}", from_mix=False)
        key.data.foreach_set("co", (c.local(skin) + correction[: len(key.data)] / 1000).ravel())
    perform([skin], [{}, {"answer 0": 1}, {"answer 1": 1}])
    expected = trial._replace(simulated=shown_frames([skin]))
    where = corrected(expected)
    assert rms(expected.corrections[:, where]) > 2 * SAME_CORRECTION
    assert_small((trial.corrections - expected.corrections)[:, where])
