"""Our model of a posed face against what Blender itself evaluates."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import characters as c
from exchange import round_trip
from heads import add_object, procedural_head
from muscle_rig.core.errors import RigError
from muscle_rig.scene.face import props
from muscle_rig.scene.face.parts import find_parts
from muscle_rig.scene.face.poses import read_props
from muscle_rig.scene.face.reading import read_face

pytestmark = pytest.mark.usefixtures("scene")
EXACT = 3e-6  # metres: single precision
EXPRESSION = {"jawOpen": 0.6, "mouthPucker": 0.8, "mouthSmileLeft": 0.3, "eyeBlinkLeft": 1.0}
CHANGES = {}


def change(function):
    CHANGES[function.__name__] = function


@change
def plain(armature, parts):
    pass


@change
def unnormalised_and_missing_weights(armature, parts):
    points = c.local(parts[0])
    c.paint(parts[0], c.BROW, np.random.default_rng(0).uniform(0, 1, len(points)))
    c.paint(parts[0], "no bone", 1.0)
    for group in parts[0].vertex_groups:
        group.remove(np.flatnonzero(points[:, 0] > 0.05).tolist())


@change
def bone_that_does_not_deform(armature, parts):
    armature.data.bones[c.JAW].use_deform = False


@change
def masked_armature(armature, parts):
    c.paint(parts[0], "mask", (c.local(parts[0])[:, 0] * 20).clip(0, 1))
    parts[0].modifiers[0].vertex_group = "mask"


@change
def inverted_mask(armature, parts):
    CHANGES["masked_armature"](armature, parts)
    parts[0].modifiers[0].invert_vertex_group = True


@change
def second_modifier_that_blends_with_the_first(armature, parts):
    c.paint(parts[0], "blend", (c.local(parts[0])[:, 0] * 20).clip(0, 1))
    second = parts[0].modifiers.new("Blend", "ARMATURE")
    second.object, second.use_multi_modifier, second.vertex_group = armature, True, "blend"


@change
def stretched_and_mirrored(armature, parts):
    armature.matrix_world = c.transform((1, 0, 1), (1, 2, 3), (-1.2, 0.7, 1.5))


@change
def skin_placed_apart_from_its_armature(armature, parts):
    matrix = c.transform((0.3, 0, -1), (np.pi / 2, 0, 0), (0.01, 0.02, 0.01))
    parts[0].data.transform(matrix.inverted(), shape_keys=True)
    parts[0].matrix_world = matrix


@change
def skin_hanging_from_a_bone(armature, parts):
    parts[0].modifiers.clear()
    c.hang(parts[0], armature, c.HEAD)


@change
def skin_both_skinned_and_hanging(armature, parts):
    c.hang(parts[0], armature, c.NECK)


@change
def eyes_that_aim_at_a_target(armature, parts):
    aim = parts[1].constraints.new("DAMPED_TRACK")
    aim.target, aim.subtarget = armature, c.BROW


@change
def teeth_on_a_second_armature(armature, parts):
    second = c.add_armature("Second")
    second.pose.bones[c.HEAD].constraints.new("COPY_ROTATION").target = armature
    parts[2].modifiers[0].object = parts[2].parent = second


@change
def masked_and_relative_keys(armature, parts):
    keys = c.keys_of(parts[0])
    c.paint(parts[0], "left", (c.local(parts[0])[:, 0] * 40 + 0.5).clip(0, 1))
    keys["mouthPucker"].vertex_group = "left"
    keys["mouthPucker"].relative_key = keys["mouthFunnel"]
    keys["mouthSmileLeft"].relative_key = keys["mouthSmileLeft"]
    keys["eyeBlinkLeft"].vertex_group = "no such group"


@change
def muted_and_empty_keys(armature, parts):
    c.keys_of(parts[0])["mouthPucker"].mute = True
    parts[0].shape_key_add(name="empty", from_mix=False).value = 1


@change
def wide_sliders_and_a_corrective(armature, parts):
    keys = c.keys_of(parts[0])
    keys["cheekPuff"].slider_min, keys["cheekPuff"].slider_max = -2, 3
    keys["cheekPuff"].value = -1.5
    a, b = ((keys.id_data, f'key_blocks["{name}"].value') for name in ("jawOpen", "mouthPucker"))
    c.drive(keys["mouthClose"], "value", "a * b", a=a, b=b)
    c.drive(keys["browInnerUp"], "value", "5 * a", a=a)  # past its slider


@change
def pinned_key(armature, parts):
    keys = c.keys_of(parts[0])
    keys["cheekPuff"].relative_key = keys["browInnerUp"]
    parts[0].active_shape_key_index = keys.find("cheekPuff")
    parts[0].show_only_shape_key = parts[3].show_only_shape_key = True


@pytest.mark.parametrize("name", CHANGES)
def test_the_model_is_what_blender_evaluates(name):
    armature, parts = c.rigged_head()
    CHANGES[name](armature, parts)
    c.pose_at_random(armature, 1)
    face, binding = read_face(parts)
    c.pose_at_random(armature, 2)
    armature.matrix_world = c.transform((0.2, 0.1, 0), (0.5, 0, 1)) @ armature.matrix_world
    c.set_keys(parts, **EXPRESSION)
    assert c.misses(parts, face, binding).max() < EXACT


def test_a_mask_is_ignored_where_no_vertex_has_weights():
    obj = add_object(procedural_head())
    c.keys_of(obj)["jawOpen"].vertex_group = obj.vertex_groups.new(name="empty").name
    c.set_keys([obj], jawOpen=1)
    assert c.misses([obj], *read_face([obj])).max() < EXACT


def test_loose_objects_move_freely():
    parts = c.separate_head()
    face, binding = read_face(parts)
    for index, part in enumerate(parts):
        part.matrix_world = c.transform((index, 0, 0), (0, index, 1), (1, 2, 1))
    c.set_keys(parts, **EXPRESSION)
    assert c.misses(parts, face, binding).max() < EXACT


def test_animation_through_the_nla(scene):
    obj = add_object(procedural_head())
    key = c.keys_of(obj)["jawOpen"]
    for frame, key.value in ((1, 0.0), (11, 1.0)):
        key.keyframe_insert("value", frame=frame)
    animation = key.id_data.animation_data
    animation.nla_tracks.new().strips.new("take", 21, animation.action)
    animation.action = None
    face, binding = read_face([obj])
    scene.frame_set(26)
    assert c.pose_of([obj], binding).weights[face.key_names.index("jawOpen")] == pytest.approx(0.5, abs=1e-3)
    assert c.misses([obj], face, binding).max() < EXACT


@pytest.mark.parametrize("distance", [1, 5000])
def test_moving_the_character_changes_only_to_world(distance):
    armature, parts = c.rigged_head()
    parts[1].constraints.new("LIMIT_SCALE")  # gives the eyes a motion of their own
    armature.pose.bones[c.JAW].rotation_euler.x = 0.3
    c.set_keys(parts, **EXPRESSION)
    _, binding = read_face(parts)
    before = c.pose_of(parts, binding)
    armature.matrix_world = matrix = c.transform((distance, -distance, 0), (1, 2, 3), (2.5,) * 3)
    after = c.pose_of(parts, binding)
    assert np.array_equal(after.weights, before.weights)
    assert np.array_equal(after.bones, before.bones)
    assert after.to_world == pytest.approx(np.array(matrix) @ before.to_world, abs=1e-6 * distance)


@pytest.mark.parametrize("file_format", ["fbx", "glb"])
def test_a_round_trip_through_an_exporter(file_format, tmp_path):
    _, parts = c.rigged_head()
    for part in parts:
        part.data.shade_flat()  # so that glTF splits the vertices
    original, _ = read_face(parts)
    round_trip(tmp_path / f"head.{file_format}")

    parts = find_parts(bpy.data.objects["skin"])
    assert [part.name for part in parts] == ["skin", "eyes", "lower_teeth", "upper_teeth"]
    face, binding = read_face(parts)
    assert face.key_names == original.key_names
    assert np.ptp(face.neutral, axis=0) == pytest.approx(np.ptp(original.neutral, axis=0), abs=1e-5)
    c.pose_at_random(next(obj for obj in bpy.data.objects if obj.type == "ARMATURE"), 3)
    c.set_keys(parts, **EXPRESSION)
    assert c.misses(parts, face, binding).max() < EXACT


def test_namesakes_with_different_values_are_refused_until_one_is_renamed():
    parts = c.separate_head()
    c.set_keys(parts[:1], jawOpen=0.5)
    with pytest.raises(RigError, match=r'"jawOpen" is 0\.5 on "skin", but "jawOpen" is 0 on "lower_teeth"'):
        c.pose_of(parts, read_face(parts)[1])
    c.keys_of(parts[3])["jawOpen"].name = "teeth down"
    assert c.misses(parts, *read_face(parts)).max() < EXACT


def test_a_part_that_is_disabled_follows_the_head():
    armature, parts = c.rigged_head()
    _, binding = read_face(parts)
    parts[3].hide_viewport = True
    armature.location.x = 1
    c.set_keys(parts[:1], jawOpen=0.5)
    assert c.pose_of(parts, binding).weights.max() == 0.5


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda armature, parts: setattr(parts[3], "location", (0, 0.01, 0)), "no longer moves with"),
        (lambda armature, parts: parts[2].modifiers.clear(), "no longer moves with"),
        (lambda armature, parts: setattr(armature.data.bones[c.JAW], "name", "x"), "no longer has the bone"),
        (lambda armature, parts: setattr(armature, "scale", (0, 0, 0)), "scaled to nothing"),
        (lambda armature, parts: setattr(parts[0], "hide_viewport", True), "is disabled"),
    ],
)
def test_a_set_up_changed_since_reading_is_refused(edit, message):
    armature, parts = c.rigged_head()
    _, binding = read_face(parts)
    edit(armature, parts)
    with pytest.raises(RigError, match=message):
        c.pose_of(parts, binding)


class TestProps:
    @pytest.fixture(autouse=True)
    def face_and_cube(self, scene):
        self.face = add_object(procedural_head())
        self.binding = read_face([self.face])[1]
        bpy.ops.mesh.primitive_cube_add(size=1, location=(0, -2, 0))
        self.cube = bpy.context.object
        self.colliders, inner = bpy.data.collections.new("Colliders"), bpy.data.collections.new("Inner")
        self.colliders.children.link(inner)
        inner.objects.link(self.cube)

    def read(self):
        self.pose = c.pose_of([self.face], self.binding)
        return read_props(self.colliders, self.pose, bpy.context.evaluated_depsgraph_get())

    @pytest.mark.parametrize("flipped", [False, True])
    @pytest.mark.parametrize("mirrored", ["cube", "face", None])
    def test_a_closed_prop_faces_outward(self, flipped, mirrored):
        if flipped:
            self.cube.data.flip_normals()
        if mirrored:
            getattr(self, mirrored).scale.x = -1
        self.cube.modifiers.new("Split", "EDGE_SPLIT")
        (surface,) = self.read()
        volume = np.sum(surface.vertices[surface.triangles[:, 0]] * surface.area_vectors()) / 3
        assert volume == pytest.approx(1)

    def test_a_mirrored_sheet_keeps_its_side(self):
        bpy.ops.mesh.primitive_plane_add()
        self.cube.data, self.cube.scale.x = bpy.context.object.data, -1
        assert (self.read()[0].area_vectors()[:, 2] > 0).all()

    def test_a_prop_is_evaluated_and_in_the_heads_frame(self):
        self.cube.modifiers.new("Subdivision", "SUBSURF")
        self.face.matrix_world = Matrix.Rotation(1, 4, "Z") @ Matrix.Translation((1, 2, 3))
        (surface,) = self.read()
        assert c.moved(self.pose.to_world, surface.vertices) == pytest.approx(c.shown([self.cube]), abs=1e-6)

    def test_what_is_no_prop_is_skipped(self, scene):
        for data in (None, bpy.data.meshes.new("Nothing")):
            obj = bpy.data.objects.new("Nothing", data)
            scene.collection.objects.link(obj)
            self.colliders.objects.link(obj)
        self.colliders.objects.link(self.face)
        assert len(self.read()) == 1
        self.cube.scale = (0, 0, 0)
        assert self.read() == ()

    def test_refusals(self, monkeypatch):
        monkeypatch.setattr(props, "MAX_TRIANGLES", 11)
        with pytest.raises(RigError, match="more than 11 triangles"):
            self.read()
        bpy.context.scene.collection.objects.unlink(self.cube)
        with pytest.raises(RigError, match="not in the scene"):
            self.read()
