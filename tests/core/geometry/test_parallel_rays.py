import numpy as np
from scipy import ndimage
from scipy.spatial import Delaunay

from muscle_rig.core.geometry.parallel_rays import first_hits, water_levels
from muscle_rig.core.geometry.surface import Surface


def test_first_hits_agree_with_trying_every_triangle():
    random = np.random.default_rng(0)
    corners = random.normal(size=(60, 1, 3)) + 0.5 * random.normal(size=(60, 3, 3))
    points = random.normal(size=(500, 2))
    systems = np.stack([corners[..., 0], corners[..., 2], np.ones((60, 3))], 1)
    weights = np.linalg.inv(systems) @ np.c_[points, np.ones(500)].T
    all_depths = np.where((weights >= 0).all(1), np.einsum("tc,tcp->tp", corners[..., 1], weights), np.inf)

    hits, barycentric, depths = first_hits(Surface(corners.reshape(-1, 3), np.arange(180).reshape(-1, 3)), points)
    hit = np.isfinite(all_depths).any(0)
    assert 100 < hit.sum() < 500
    assert np.allclose(depths, all_depths.min(0))
    assert (hits == np.where(hit, all_depths.argmin(0), -1)).all()
    assert np.allclose(np.einsum("pc,pci->pi", barycentric, corners[hits])[hit, ::2], points[hit])


def test_no_ray_slips_through_an_edge_or_a_vertex():
    flat = np.random.default_rng(0).normal(size=(100, 2))
    triangles = Delaunay(flat).simplices
    rays = np.r_[flat, flat[triangles[:, :2]].mean(1)]
    assert np.allclose(first_hits(Surface(np.insert(flat, 1, 3, axis=1), triangles), rays)[2], 3)


def test_water_stands_as_high_as_its_lowest_way_out():
    depths = np.random.default_rng(0).integers(0, 10, (30, 25)).astype(float)
    expected = np.zeros_like(depths)
    for level in range(10):
        labels = ndimage.label(depths >= level)[0]
        expected[(labels > 0) & np.isin(labels, np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = level
    assert (expected < depths).any()
    assert (water_levels(depths) == expected).all()
