import numpy as np
from scipy.spatial.transform import Rotation

from muscle_rig.core.geometry.distance_field import FAR, tabulate

CORNERS = np.array([[-5.0] * 3, [5.0] * 3])


def test_a_moved_plane_is_exact():
    normal, rotation, shift = np.array([1, 2, 2]) / 3, Rotation.from_rotvec([0.3, 0.2, -0.5]), np.array([7, -3, 1])
    field = tabulate(lambda points: points @ normal, CORNERS, 2, 1.5)
    local = np.random.default_rng(0).uniform(-5, 5, (50, 3))
    distances, gradients = field.evaluate(rotation.apply(local) + shift, np.c_[rotation.as_matrix(), shift])
    np.testing.assert_allclose(distances, local @ normal, atol=1e-6)
    np.testing.assert_allclose(gradients - rotation.apply(normal), 0, atol=1e-6)


def test_off_the_grid_is_far():
    distances, gradients = tabulate(lambda points: points[:, 0], CORNERS, 2, 1.5).evaluate(np.array([[-30.0, 0, 0]]))
    assert distances == FAR
    assert not gradients.any()


def test_a_field_part_of_the_way_to_another_is_their_mean():
    one, other = (tabulate(lambda points, n=n: np.sin(points @ n), CORNERS, 2, 1.5) for n in np.eye(3)[:2] / 2)
    points = np.random.default_rng(0).uniform(-5, 5, (50, 3))
    blended = one.evaluate(points, toward=(other.values, 0.25))
    for own, first, second in zip(blended, one.evaluate(points), other.evaluate(points)):
        np.testing.assert_allclose(own, 0.75 * first + 0.25 * second, atol=1e-12)
