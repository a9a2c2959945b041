"""The procedural head has the properties that other tests rely on."""

import numpy as np
import pytest
from scipy.spatial import Delaunay, KDTree
from scipy.spatial.distance import pdist

import heads
from muscle_rig.core.face.feature_points import NAMES, REFERENCE

HEAD = heads.procedural_head()
PARTS = heads.procedural_part_vertices()
MIRROR = np.array([-1, 1, 1])


def key(name):
    return HEAD.key(HEAD.key_names.index(name))


def test_mesh_and_keys_are_symmetric():
    distances, twins = KDTree(HEAD.neutral).query(HEAD.neutral * MIRROR)
    assert distances.max() == 0
    assert set(map(frozenset, twins[HEAD.triangles])) == set(map(frozenset, HEAD.triangles))
    for name in HEAD.key_names:
        twin = name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")
        np.testing.assert_array_equal(key(name)[twins] * MIRROR, key(twin))


def test_parts_face_outward_and_only_the_neck_is_open():
    edges = set(zip(HEAD.triangles.ravel(), np.roll(HEAD.triangles, 1, 1).ravel()))
    assert len(edges) == HEAD.triangles.size
    border = HEAD.neutral[[a for a, b in edges if (b, a) not in edges]]
    assert border[:, 2].max() < -0.16
    for vertices in PARTS.values():
        corners = HEAD.neutral[HEAD.triangles[np.isin(HEAD.triangles[:, 0], vertices)]]
        assert np.linalg.det(corners - border.mean(0)).sum() > 0


def test_neutral_does_not_intersect_itself():
    pytest.importorskip("bpy")
    from mathutils.bvhtree import BVHTree

    tree = BVHTree.FromPolygons((1000 * HEAD.neutral).tolist(), HEAD.triangles.tolist())
    assert tree.overlap(tree) == []


def test_proportions_are_those_of_the_reference():
    distances = KDTree(1000 * HEAD.neutral[PARTS["skin"]]).query(REFERENCE)[0]
    assert {name for name, distance in zip(NAMES, distances) if distance > 8} == set()


def test_jaw_open_moves_the_lower_teeth_rigidly_and_not_the_upper():
    teeth, motion = HEAD.neutral[PARTS["lower_teeth"]], key("jawOpen")[PARTS["lower_teeth"]]
    assert motion[:, 2].max() < -0.005
    np.testing.assert_allclose(pdist(teeth + motion), pdist(teeth), atol=1e-8)
    assert not key("jawOpen")[PARTS["upper_teeth"]].any()


@pytest.mark.parametrize("name", ["mouthPucker", "mouthPress"])
def test_key_loses_lip_volume(name):
    skin = HEAD.neutral[PARTS["skin"]]
    lips = np.flatnonzero((abs(skin - (0, -0.02, -0.068)) < (0.024, 0.012, 0.012)).all(1))
    tets = lips[Delaunay(skin[lips]).simplices]
    before, after = (np.linalg.det(p[tets[:, 1:]] - p[tets[:, :1]]) for p in (skin, HEAD.neutral + key(name)))
    assert (after * np.sign(before)).sum() / abs(before).sum() < 0.8


def test_object_has_the_same_keys(scene):
    obj = heads.add_object(HEAD)
    assert scene.view_layers[0].objects.active == obj
    block = obj.data.shape_keys.key_blocks["mouthPucker"]
    np.testing.assert_allclose([point.co for point in block.data], HEAD.neutral + key("mouthPucker"), atol=1e-7)
    assert block.value == 0
