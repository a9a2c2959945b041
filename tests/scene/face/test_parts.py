"""Finding the objects of a face among everything else in a scene."""

import bpy
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import characters as c
from heads import add_object, ict, makehuman, procedural_head, procedural_part_vertices
from muscle_rig.scene.face.parts import find_parts
from muscle_rig.scene.face.reservations import reservations
from sample_scenes.objects import add_keyed_object

pytestmark = pytest.mark.usefixtures("scene")


def ball(location, radius):
    bpy.ops.mesh.primitive_ico_sphere_add(radius=radius, location=location)
    return bpy.context.object


def brow(keyed):
    face = procedural_head()
    vertices = np.flatnonzero(np.linalg.norm(face.neutral - (0.03, -0.01, 0.03), axis=1) < 0.02)
    obj = c.piece(face, vertices, "brow")
    obj.location.y = -0.002
    if not keyed:
        obj.shape_key_clear()
    return obj


def test_loose_objects_in_the_head():
    parts = c.separate_head()
    found = find_parts(parts[0])
    assert found[0] == parts[0]
    assert set(found) == set(parts)


def test_a_rig_posed_far_from_its_rest():
    armature, parts = c.rigged_head()
    lashes = brow(keyed=False)
    c.bind(lashes, armature, {c.HEAD: 1.0})
    chest = armature.pose.bones[c.CHEST]
    chest.location, chest.rotation_euler, chest.scale = (3, 0, 1), (1.5, 0, 0), (100,) * 3
    assert set(find_parts(parts[0])) == {*parts, lashes}


@pytest.mark.parametrize("offset", [0, 0.15])
def test_another_character_even_in_the_same_place(offset):
    (_, ours), (armature, theirs) = c.rigged_head("our "), c.rigged_head("their ")
    armature.location.x = offset
    assert set(find_parts(ours[0])) == set(ours)
    assert set(find_parts(theirs[0])) == set(theirs)


def test_two_loose_characters_cheek_to_cheek():
    ours, theirs = c.separate_head("our "), c.separate_head("their ")
    for part in theirs:
        part.location.x = 0.15
    assert set(find_parts(ours[0])) == set(ours)


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("scale", [0.9, 1.0, 1.1])
def test_a_scan_or_copy_over_the_face(keyed, scale):
    face, other = add_object(procedural_head()), add_object(procedural_head(), "Scan")
    other.scale = (scale,) * 3
    if not keyed:
        other.shape_key_clear()
    assert find_parts(face) == [face]


def test_props_and_the_add_ons_own_objects():
    armature, parts = c.rigged_head()
    ball((0.06, -0.005, -0.04), 0.01)  # a fingertip on the cheek
    ball((0, -0.03, -0.067), 0.008)  # a sweet at the lips
    ball((0, 0, 0), 5)  # the sky
    c.hang(ball((0, 0.07, 0.14), 0.08), armature, c.HEAD)  # a hat
    ball((0, 0.05, 0), 0.03)["muscle_rig_display"] = True
    assert set(find_parts(parts[0])) == set(parts)


def test_a_collider_in_the_mouth():
    parts = c.separate_head()
    sweet = ball((0, 0.01, -0.067), 0.005)
    assert sweet in find_parts(parts[0])
    parts[0].muscle_rig.colliders = bpy.data.collections.new("Colliders")
    parts[0].muscle_rig.colliders.objects.link(sweet)
    assert set(find_parts(parts[0])) == set(parts)


def test_a_brow_that_already_follows_the_skin_is_left_alone():
    face, hair = add_object(procedural_head()), brow(keyed=True)
    assert find_parts(face) == [face, hair]
    hair.modifiers.new("Follow", "SURFACE_DEFORM").target = face
    assert find_parts(face) == [face]


def test_what_cannot_be_read_is_left_out_and_reported():
    armature, parts = c.rigged_head()
    assert reservations(parts) == []
    parts[1].modifiers.new("Remesh", "REMESH")
    parts[0].modifiers[0].use_deform_preserve_volume = True
    parts[0].modifiers.new("Squash", "SIMPLE_DEFORM")
    parts[0].shape_key_add(name="unused", from_mix=False)
    armature.data.bones[c.JAW].bbone_segments = 4
    found = find_parts(parts[0])
    assert set(found) == set(parts) - {parts[1]}
    report = reservations(found)
    assert len(report) == 3
    for word in ('"Remesh" of "eyes"', "Squash", "unused"):
        assert any(word in line for line in report)


def test_degenerate_neighbours():
    face = add_object(procedural_head())
    add_keyed_object("not numbers", np.full((3, 3), np.nan), [(0, 1, 2)], {})
    add_keyed_object("no polygons", np.zeros((3, 3)), [], {})
    ball((1, 0, 0), 1).scale = (0, 0, 0)
    assert find_parts(face) == [face]


@pytest.mark.parametrize("sample", [ict, makehuman])
def test_a_real_face_in_pieces(sample):
    face = sample()
    edges = face.triangles.ravel(), np.roll(face.triangles, 1, axis=1).ravel()
    labels = connected_components(coo_array((np.ones(len(edges[0])), edges)), directed=False)[1]
    largest = np.argsort(-np.bincount(labels))[:12]
    parts = [c.piece(face, np.flatnonzero(labels == label), f"piece {label}") for label in largest]
    assert set(find_parts(parts[0])) == set(parts)


def test_the_skin_is_found_from_teeth_that_share_its_keys():
    face = procedural_head()
    skin, teeth = (
        c.piece(face, procedural_part_vertices()[name], name, empty_keys=True) for name in ("skin", "lower_teeth")
    )
    teeth.parent = skin
    assert find_parts(teeth) == [teeth, skin]
