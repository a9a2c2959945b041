import numpy as np
import pytest

from muscle_rig.core.geometry.sculpting import Stroke, sculpt
from muscle_rig.core.geometry.surface_nets import surface_nets


def volume(surface):
    return np.linalg.det(surface.vertices[surface.triangles]).sum() / 6


def stroke(balls, stretch=(1, 1, 1), carves=False):
    return Stroke(np.array(balls, float, ndmin=3), np.array(stretch, float), 0.1, carves)


def test_a_sphere_is_closed_and_has_its_area_and_volume():
    centre, radius, origin, spacing = np.array([1.1, -2.3, 0.4]), 10, np.array([-12.0, -15, -13]), 0.5
    grid = origin + spacing * np.moveaxis(np.indices((52, 54, 56)), 0, -1)
    sphere = surface_nets(np.linalg.norm(grid - centre, axis=-1) - radius, origin, spacing)
    np.testing.assert_allclose(np.linalg.norm(sphere.vertices - centre, axis=1), radius, atol=0.02)
    assert np.linalg.norm(sphere.area_vectors(), axis=1).sum() == pytest.approx(4 * np.pi * radius**2, rel=0.005)
    assert volume(sphere) == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.005)
    edges = set(zip(sphere.triangles.ravel(), np.roll(sphere.triangles, 1, axis=1).ravel()))
    assert edges == {(b, a) for a, b in edges}
    assert len(sphere.vertices) - len(edges) // 2 + len(sphere.triangles) == 2


@pytest.mark.parametrize(
    ("strokes", "over_pi"),
    [
        ([stroke([0, 3, 1, 10], (1, 2, 0.8))], 4 / 3 * 10 * 20 * 8),
        ([stroke([[20, 0, 0, 8], [20, 30, 0, 8]])], 2 * (8**2 * 30 + 4 / 3 * 8**3)),
        ([stroke([0, 0, 0, 12]), stroke([0, 1, 0, 8], carves=True)], 4 / 3 * (12**3 - 8**3)),
    ],
    ids=["ellipsoid", "mirrored rod", "hollow ball"],
)
def test_strokes_make_solids_of_known_volume(strokes, over_pi):
    assert volume(sculpt(strokes, 0.5)) == pytest.approx(np.pi * over_pi, rel=0.02)
