import numpy as np
import pytest

from muscle_rig.core.geometry.ray_bundles import RayBundles
from muscle_rig.core.geometry.surface import Surface, unit
from muscle_rig.core.geometry.triangle_tree import TriangleTree
from shapes import ball

WAYS = unit(np.random.default_rng(0).normal(size=(200, 3)))


def hit_points(surface, hits):
    return np.einsum("pc,pci->pi", hits.barycentric, surface.vertices[surface.triangles[hits.triangles]])


def test_rays_meet_a_ball_at_its_radius_after_it_has_moved():
    moved = ball(5, 10)
    tree = TriangleTree(ball(0, 1)).moved(moved.vertices)
    hits = tree.cast(5 + 30 * WAYS, -WAYS, 100, fronts_only=True)
    np.testing.assert_allclose(hits.distances, 20, atol=0.1)
    np.testing.assert_allclose(hit_points(moved, hits), 5 + (30 - hits.distances[:, None]) * WAYS, atol=1e-9)


def test_rays_miss_back_faces_if_asked_to_and_what_is_out_of_reach():
    tree = TriangleTree(ball(0, 10))
    assert (tree.cast(0 * WAYS, WAYS, 11, fronts_only=False).triangles >= 0).all()
    assert (tree.cast(0 * WAYS, WAYS, 11, fronts_only=True).triangles == -1).all()
    assert (tree.cast(0 * WAYS, WAYS, 9, fronts_only=False).triangles == -1).all()


@pytest.mark.parametrize("count", [1, 3, 4, 5, 64, 100])
def test_nearest_points_beat_a_dense_search(count):
    random = np.random.default_rng(count)
    soup = Surface(random.normal(size=(3 * count, 3)), np.arange(3 * count).reshape(-1, 3))
    points = 2 * random.normal(size=(30, 3))
    hits = TriangleTree(soup).nearest(points, np.full(30, 100.0))
    dense = (random.dirichlet([0.3] * 3, 3000) @ soup.vertices[soup.triangles]).reshape(-1, 3)
    searched = np.linalg.norm(points[:, None] - dense, axis=2).min(axis=1)
    assert (hits.distances <= searched + 1e-9).all()
    assert hits.barycentric.min() >= 0
    np.testing.assert_allclose(np.linalg.norm(hit_points(soup, hits) - points, axis=1), hits.distances, atol=1e-7)


def test_bundles_of_rays_meet_what_single_rays_do():
    random, round_one = np.random.default_rng(0), ball(0, 10)
    crumpled = Surface(round_one.vertices + random.normal(0, 0.8, round_one.vertices.shape), round_one.triangles)
    outward = crumpled.vertex_normals()
    rays = crumpled.vertices - 2.9 * outward + random.normal(0, 0.01, outward.shape), outward, 6
    bundled = RayBundles(round_one, round_one.vertices).cast(crumpled.vertices, *rays)
    single = TriangleTree(crumpled).cast(*rays, fronts_only=True)
    assert 0.05 < np.mean(single.triangles >= 0) < 0.95
    for own, expected in zip(bundled, single):
        np.testing.assert_allclose(own, expected, atol=1e-9)
