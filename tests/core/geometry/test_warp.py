import numpy as np

from muscle_rig.core.geometry.warp import radial_warp


def test_the_warp_passes_through_its_points_and_reproduces_affine_maps():
    random = np.random.default_rng(0)
    sources, targets, others = random.normal(size=(3, 28, 3))
    np.testing.assert_allclose(radial_warp(sources, targets)(sources), targets, atol=1e-9)
    linear = random.normal(size=(3, 3))
    np.testing.assert_allclose(radial_warp(sources, sources @ linear + 4)(others), others @ linear + 4, atol=1e-9)
