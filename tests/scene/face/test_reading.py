"""Reading a face: its frame, its keys, its hashes, its head bone, and what is refused."""

import bpy
import numpy as np
import pytest

import characters as c
from core.face import variants
from heads import add_object, procedural_head, procedural_part_vertices
from muscle_rig.core.errors import RigError
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.scene.face import shape_keys, vetting
from muscle_rig.scene.face.parts import find_parts
from muscle_rig.scene.face.reading import keys_hash, mesh_hash, read_face, rebind, settle_bones
from sample_scenes.objects import activate, add_keyed_object

pytestmark = pytest.mark.usefixtures("scene")


def centred(points):
    return points - points.mean(axis=0)


def test_the_raw_face_is_what_the_artist_sees_at_rest():
    armature, parts = c.rigged_head()
    armature.matrix_world = c.transform((1, 2, 3), (1, 0, 2), (-1, 2, 0.5))
    at_rest = c.shown(parts)
    c.pose_at_random(armature, 0)
    c.set_keys(parts, jawOpen=1)
    face, _ = read_face(parts)
    assert centred(face.neutral) == pytest.approx(centred(at_rest), abs=3e-6)


def test_a_face_far_from_the_origin_loses_nothing():
    obj = add_object(procedural_head())
    near, _ = read_face([obj])
    obj.location = (1e5, -1e5, 1e4)
    assert read_face([obj])[0].neutral == pytest.approx(near.neutral, abs=1e-9)
    assert np.abs(near.neutral).max() < 0.3


def test_a_mirrored_concave_polygon_keeps_its_area_and_its_side():
    corners = np.array([(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)], float)
    obj = add_keyed_object("L", corners, [range(6)], {"up": np.tile((0, 0, 1.0), (6, 1))})
    obj.scale.x = -1
    face, _ = read_face([obj])
    areas = Surface(face.neutral, face.triangles).area_vectors()[:, 2]
    assert areas.min() >= 0
    assert areas.sum() == pytest.approx(3)


@pytest.mark.parametrize("spelling", ["jawOpen", "Jaw_Open", "AK_25_JawOpen", "teethShapes.jawOpen", "Teeth__jawOpen"])
def test_separate_objects_read_as_the_joined_face(spelling):
    face, _ = read_face(c.separate_head(rename=lambda name: spelling if name == "jawOpen" else name))
    joined = procedural_head()
    assert face.key_names == joined.key_names
    assert abs(face.keys - joined.keys).max() < 1e-6
    assert np.array_equal(face.triangles, joined.triangles)


def test_spellings():
    usual = "eyeBlinkLeft eyeBlink_L EyeBlinkLeft Eye_Blink_L AK_09_EyeBlinkLeft blendShape1.eyeBlink_L eyeBlink.Left"
    assert len({shape_keys.plain_name(name) for name in [*usual.split(), "eyeBlink.L"]}) == 1
    distinct = ["eyeBlink_L", "eyeBlink_R", "eyeBlink", "eyeBlink.001", "smile.001", "smile.L", "まばたき", "あ"]
    assert len({shape_keys.plain_name(name) for name in distinct}) == len(distinct)


def test_two_spellings_on_one_part_stay_two_keys():
    parts = c.separate_head()
    parts[3].shape_key_add(name="JawOpen", from_mix=False).data[0].co.z += 0.01
    c.keys_of(parts[3])["JawOpen"].value = 1
    assert c.misses(parts, *read_face(parts)).max() < 1e-6


def test_empty_namesakes_need_not_agree():
    parts = [c.piece(procedural_head(), v, name, empty_keys=True) for name, v in procedural_part_vertices().items()]
    c.set_keys(parts[:1], mouthPucker=1)
    assert c.misses(parts, *read_face(parts)).max() < 1e-6


def test_several_hundred_keys_are_stored_sparsely():
    obj = add_object(procedural_head())
    plain, _ = read_face([obj])
    for index in range(400):
        key = obj.shape_key_add(name=f"extra {index}", from_mix=False)
        key.data[index].co.y -= 0.001
        key.value = index / 400
    face, binding = read_face([obj])
    assert face.keys.nnz == plain.keys.nnz + 3 * 400
    assert c.misses([obj], face, binding).max() < 1e-6


@pytest.mark.parametrize("kind", ["SUBSURF", "SOLIDIFY", "MASK", "CORRECTIVE_SMOOTH"])
@pytest.mark.parametrize("position", [0, 1])
def test_modifiers_around_the_armature_change_nothing(kind, position):
    armature, parts = c.rigged_head()
    c.pose_at_random(armature, 0)
    plain, binding = read_face(parts)
    bones = c.pose_of(parts, binding).bones
    parts[0].modifiers.new("Extra", kind)
    parts[0].modifiers.move(1, position)
    face, binding = read_face(parts)
    assert np.array_equal(face.neutral, plain.neutral)
    assert np.array_equal(c.pose_of(parts, binding).bones, bones)


@pytest.mark.parametrize("inverted", [False, True])
def test_only_pieces_that_a_mask_hides_wholly_are_left_out(inverted):
    head, eyes = procedural_head(), procedural_part_vertices()["eyes"]
    obj = add_object(head)
    hidden = head.neutral[:, 1] > 0.1
    hidden[eyes] = True
    c.paint(obj, "mask", 1.0 * (hidden == inverted))
    mask = obj.modifiers.new("Mask", "MASK")
    mask.vertex_group, mask.invert_vertex_group = "mask", inverted
    assert np.array_equal(read_face([obj])[0].triangles, head.triangles[~np.isin(head.triangles[:, 0], eyes)])


def nudge(point):
    point.co.x += 0.001


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        (lambda obj: c.set_keys([obj], jawOpen=1), ""),
        (lambda obj: setattr(obj, "name", "Renamed"), ""),
        (lambda obj: c.paint(obj, "a painted map", 0.5), ""),
        (lambda obj: nudge(c.keys_of(obj)[0].data[0]), "mesh"),
        (lambda obj: obj.data.flip_normals(), "mesh"),
        (lambda obj: c.paint(obj, c.JAW, 0.5), "mesh"),
        (lambda obj: nudge(c.keys_of(obj)[2].data[0]), "keys"),
        (lambda obj: setattr(c.keys_of(obj)[2], "relative_key", c.keys_of(obj)[1]), "keys"),
        (lambda obj: c.paint(obj, "mask", 0.25), "keys"),
        (lambda obj: obj.shape_key_remove(c.keys_of(obj)[3]), "keys"),
    ],
)
def test_each_hash_sees_its_own_edits(edit, changed):
    _, parts = c.rigged_head()
    c.paint(parts[0], "mask", 0.5)
    c.keys_of(parts[0])[1].vertex_group = "mask"
    mesh, keys = mesh_hash(parts), keys_hash(parts)
    edit(parts[0])
    assert (mesh_hash(parts) != mesh, keys_hash(parts) != keys) == (changed == "mesh", changed == "keys")


def test_rebind_keeps_the_frame_and_the_untouched_keys():
    armature, parts = c.rigged_head()
    before, binding = read_face(parts)
    armature.matrix_world = c.transform((1, 2, 3), (1, 0, 2), (3, 3, 3))
    parts[0].shape_key_add(name="new", from_mix=False).data[0].co.z += 0.01
    c.set_keys(parts, new=1, jawOpen=0.5)
    face, binding = rebind(parts, binding)
    assert np.array_equal(face.neutral, before.neutral)
    assert (face.keys[:-1] != before.keys).nnz == 0
    assert c.misses(parts, face, binding).max() < 1e-5
    nudge(c.keys_of(parts[0])[0].data[0])
    with pytest.raises(RigError, match="Build again"):
        rebind(parts, binding)


def test_a_key_that_shapes_the_body_is_part_of_the_neutral():
    obj = add_object(variants.tube(procedural_head(), (0, 0.08, -0.9), (0.2, 0.1), 1.4))
    height = obj.shape_key_add(name="height", from_mix=False)
    height.data.foreach_set("co", (c.local(obj) * 1.2 + (0, 0, 0.32)).ravel())
    height.value = 0.5
    shaped = c.shown([obj])
    c.set_keys([obj], mouthPucker=1)
    face, binding = read_face([obj])
    assert centred(face.neutral) == pytest.approx(centred(shaped), abs=1e-6)
    assert np.flatnonzero(c.pose_of([obj], binding).weights) == face.key_names.index("mouthPucker")
    height.value = 0.9
    assert c.misses([obj], *rebind([obj], binding)).max() < 3e-6
    nudge(height.data[0])
    with pytest.raises(RigError, match="keys that shape its body"):
        rebind([obj], binding)


def test_the_keys_of_hair_need_not_keep_up_with_the_skin():
    head = procedural_head()
    brow = c.piece(head, np.flatnonzero(np.linalg.norm(head.neutral - (0.03, -0.01, 0.03), axis=1) < 0.02), "brow")
    brow.location.y = -0.001
    parts = [add_object(head), brow]
    face, binding = read_face(parts)
    _, binding = settle_bones(face, binding, survey_face(face))
    c.set_keys(parts[:1], browInnerUp=0.5)
    assert c.pose_of(parts, binding).weights[face.key_names.index("browInnerUp")] == 0.5


def test_settling_keeps_the_faces_bones_and_turning_the_head_changes_none():
    armature, parts = c.rigged_head()
    face, binding = read_face(parts)
    survey, binding = settle_bones(face, binding, survey_face(face))
    assert binding.head_bone == c.HEAD
    assert survey.face.bone_names == binding.bone_names == (c.JAW, c.BROW)
    assert survey.jaw.bone_weights == pytest.approx([1, 0])

    c.pose_at_random(armature, 0)
    c.set_keys(parts, jawOpen=0.3, mouthPucker=1)
    face, binding = rebind(parts, binding)
    off_the_body = np.ones(len(face.neutral), bool)
    off_the_body[: binding.starts[1]] = c.head_weights(c.local(parts[0]))[c.NECK] == 0
    assert c.misses(parts, face, binding)[off_the_body].max() < 3e-6
    before = c.pose_of(parts, binding)
    armature.pose.bones[c.HEAD].rotation_euler = armature.pose.bones[c.NECK].rotation_euler = (0.3, -0.2, 0.7)
    assert c.pose_of(parts, binding).bones == pytest.approx(before.bones, abs=1e-6)


def test_settling_corrects_a_wrong_first_guess_and_keeps_a_neck_that_reaches_the_cheeks():
    obj, armature = add_object(procedural_head()), c.add_armature()
    below_the_eyes = c.local(obj)[:, 2] < 0
    c.bind(obj, armature, {c.NECK: 0.9 * below_the_eyes, c.HEAD: 1 - 0.9 * below_the_eyes})
    face, binding = read_face([obj])
    assert binding.head_bone == c.NECK
    _, binding = settle_bones(face, binding, survey_face(face))
    assert (binding.head_bone, binding.bone_names) == (c.HEAD, (c.NECK,))
    c.pose_at_random(armature, 0)
    assert c.misses([obj], *rebind([obj], binding)).max() < 3e-6


def two_armatures(obj):
    for _ in range(2):
        c.bind(obj, c.add_armature(), {c.JAW: 1.0})


def edit_mode(obj):
    activate(obj)
    bpy.ops.object.mode_set(mode="EDIT")


def too_many_keys(obj):
    for _ in range(1000):
        obj.shape_key_add(from_mix=False)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda obj: setattr(obj.data.shape_keys, "use_relative", False), "absolute shape keys"),
        (lambda obj: setattr(c.keys_of(obj)[0].data[5], "co", (np.nan, 0, 0)), '"Face" has coordinates that are not'),
        (lambda obj: setattr(c.keys_of(obj)[1].data[5], "co", (np.nan, 0, 0)), '"jawOpen" of "Face" has coordinates'),
        (edit_mode, "Edit Mode"),
        (lambda obj: obj.modifiers.new("M", "SOFT_BODY"), "must be first"),
        (lambda obj: setattr(obj.modifiers.new("M", "MIRROR"), "use_bisect_axis", [True] * 3), "turn off Bisect"),
        (lambda obj: obj.modifiers.new("M", "REMESH"), "replaces the surface"),
        (two_armatures, "several Armature modifiers"),
        (lambda obj: setattr(c.bind(obj, c.add_armature(), {}), "use_bone_envelopes", True), "envelopes"),
        (lambda obj: setattr(obj, "scale", (1, 0, 1)), "scaled to nothing"),
        (lambda obj: obj.data.vertices.add(vetting.MAX_VERTICES), "the limit is 2,000,000"),
        (too_many_keys, "the limit is 1,000"),
    ],
)
def test_refusals(spoil, message):
    obj = add_object(procedural_head())
    spoil(obj)
    with pytest.raises(RigError, match=message):
        read_face(find_parts(obj))


def test_no_object_and_no_mesh_are_refused():
    with pytest.raises(RigError, match="no active object"):
        find_parts(None)
    with pytest.raises(RigError, match="not a mesh"):
        find_parts(c.add_armature())
