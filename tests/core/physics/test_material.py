import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from muscle_rig.core.physics.energies.material import active_fibre, compression, mooney_rivlin, passive_fibre

STRETCHES = np.linspace(0.2, 1.9, 171) + 1e-3


def test_mooney_rivlin_has_its_closed_form_in_uniaxial_stretch():
    s = 1.4
    first, second = s**2 + 2 / s, 2 * s + s**-2
    assert np.isclose(mooney_rivlin(np.diag([s, s**-0.5, s**-0.5]))[0], (60 * (first - 3) + 20 * (second - 3)) / 160)


@pytest.mark.parametrize("seed", range(8))
def test_stress_is_the_derivative_of_an_energy_that_rotation_leaves_alone(seed):
    deformation, way = np.random.default_rng(seed).normal(size=(2, 3, 3))  # half of them are inverted
    energy, stress = mooney_rivlin(deformation)
    ahead, behind = (mooney_rivlin(deformation + h * way)[0] for h in (1e-6, -1e-6))
    assert np.isclose((ahead - behind) / 2e-6, np.vdot(stress, way), 1e-6)
    assert np.isclose(mooney_rivlin(Rotation.from_rotvec(way[0]).as_matrix() @ deformation)[0], energy)


def test_fibres_follow_the_published_curves():
    e = STRETCHES - 1
    active = np.select([abs(e) < 0.4, abs(e) < 0.6], [1 - 25 / 6 * e**2, 25 / 3 * (abs(e) - 0.6) ** 2])
    np.testing.assert_allclose(active_fibre(STRETCHES)[1], active, atol=1e-12)
    passive = np.where(e < 0, 0, 0.05 * (np.exp(6.6 * e) - 6.6 * e - 1))
    np.testing.assert_allclose(passive_fibre(STRETCHES)[1][e < 0.4], passive[e < 0.4], atol=1e-9)


def test_compression_is_half_the_squared_logarithm():
    ratios = np.linspace(0.7, 1.3, 20)
    np.testing.assert_allclose(compression(ratios)[0], np.log(ratios) ** 2 / 2, atol=1e-10)


@pytest.mark.parametrize("law", [active_fibre, passive_fibre, compression])
def test_each_law_returns_its_own_derivative(law):
    np.testing.assert_allclose(
        (law(STRETCHES + 1e-6)[0] - law(STRETCHES - 1e-6)[0]) / 2e-6, law(STRETCHES)[1], atol=1e-6
    )
