"""Living tissue against the closed forms of elasticity, on blocks. Lengths are in mm and stresses in kPa."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.sparse import diags_array

from muscle_rig.core.anatomy.layers import USUAL_LEVEL
from muscle_rig.core.geometry import tetrahedra
from muscle_rig.core.geometry.cholesky import factorised
from muscle_rig.core.physics import moduli
from muscle_rig.core.physics.energies import soft_cells
from muscle_rig.core.physics.energies.cell_shapes import CellShapes
from muscle_rig.core.physics.energies.elastic import Elastic
from muscle_rig.core.physics.energies.gravity import Gravity
from muscle_rig.core.physics.energies.inertia import vibration_modes
from muscle_rig.core.physics.energies.material import OWN_BULK
from muscle_rig.core.physics.energies.skin import SkinTension
from muscle_rig.core.physics.hessian import Hessian
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.terms import total_gradient
from shapes import block

SHEAR, BULK = 2.0, 50.0
LAME = BULK + (OWN_BULK - 1) * SHEAR
YOUNG, POISSON = SHEAR * (3 * LAME + 2 * SHEAR) / (LAME + SHEAR), LAME / (2 * (LAME + SHEAR))
DENSITY = 1e-9 * 1e3  # of water, in kPa s^2 / mm^2
EARTH = 9810


def flesh_of(nodes, tets):
    return SimpleNamespace(nodes=nodes, tets=tets, fractions=np.ones(len(tets)))


def volumes_of(nodes, tets):
    return tetrahedra.to_nodes(tets, tetrahedra.volumes(nodes, tets), len(nodes))


def stiffness_of(nodes, tets, is_fixed):
    """The Hessian at rest, (3 N, 3 N)."""
    cells, rest, hessian = CellShapes(flesh_of(nodes, tets)), np.zeros_like(nodes), Hessian(len(nodes))
    elements = cells.elements(SHEAR * cells.solid_volumes, BULK, float)
    inputs = elements.pack(rest[cells.corners], np.ones(len(cells.corners)))
    Elastic(elements, soft_cells._energy, inputs, rest, rest, inputs).add_hessian(rest, hessian)
    hessian.add_diagonal(1e9 * is_fixed)
    return hessian.matrix()


def test_a_ball_dents_it_with_the_force_that_hertz_gives():
    # A quarter of it: fine under the ball, and so wide and deep that it is nearly a half-space.
    nodes, tets = block(18, 18, 18)
    nodes = 2 * np.sinh(0.27 * nodes)
    top = np.flatnonzero((nodes[:, 2] == 0) & (np.linalg.norm(nodes, axis=1) < 7))
    pushes = np.zeros((nodes.size, len(top)))
    pushes[3 * top + 2, np.arange(len(top))] = 1
    mirrors = diags_array(1e9 * ((nodes == 0) * (1, 1, 0)).ravel())
    compliance = pushes.T @ factorised(stiffness_of(nodes, tets, nodes[:, 2] > 100) + mirrors).solve(pushes) / 4
    root, radius, found = cholesky(compliance), 40.0, []
    for depth in 0.25, 0.5:
        overlaps = depth - np.sum(nodes[top] ** 2, axis=1) / (2 * radius)
        force = nnls(root, solve_triangular(root, overlaps, trans="T"), maxiter=10_000)[0].sum()
        found.append(force / (4 / 3 * YOUNG / (1 - POISSON**2) * np.sqrt(radius) * depth**1.5))
    np.testing.assert_allclose(found, 1, atol=0.15)


@pytest.fixture(scope="module")
def cantilever():
    nodes, tets = block(60, 6, 6)
    return nodes, tets, stiffness_of(nodes, tets, nodes[:, 0] == 0), 60.0, YOUNG * 6**2 / 12  # E I / A


def test_a_cantilever_sags_as_beam_theory_says(cantilever):
    nodes, tets, stiffness, length, bending = cantilever
    body = SimpleNamespace(node_volumes=volumes_of(nodes, tets), dtype=float, settings=Settings())
    weight = Gravity(body).posed(SimpleNamespace(pose=SimpleNamespace(gravity=np.array([0, 0, -1.0]))))
    sag = factorised(stiffness).solve(total_gradient([weight], 0 * nodes).ravel()).reshape(-1, 3)
    expected = DENSITY * EARTH * length**4 / (8 * bending)
    assert sag[nodes[:, 0] == length, 2].mean() == pytest.approx(expected, rel=0.15)


def test_a_cantilever_rings_at_its_first_frequency(cantilever):
    nodes, tets, stiffness, length, bending = cantilever
    frequencies = vibration_modes(stiffness, np.repeat(volumes_of(nodes, tets), 3), 2)[0]
    np.testing.assert_allclose(frequencies, 1.8751**2 / (2 * np.pi * length**2) * np.sqrt(bending / DENSITY), rtol=0.08)


def test_a_layer_on_bone_rings_as_a_shear_wave_does():
    nodes, tets = block(2, 2, 20)
    stiffness = tetrahedra.laplacian(nodes, tets, SHEAR * tetrahedra.volumes(nodes, tets))
    frequencies = vibration_modes(stiffness + diags_array(1e9 * (nodes[:, 2] == 0)), volumes_of(nodes, tets), 2)[0]
    np.testing.assert_allclose(frequencies, np.array([1, 3]) * np.sqrt(SHEAR / DENSITY) / (4 * 20), rtol=0.01)


def test_skin_resists_a_stretch_along_it_most_and_nothing_across_it():
    nodes, tets = block(8, 8, 1)
    ones, areas = np.ones(len(nodes)), volumes_of(nodes, tets)
    layers = SimpleNamespace(skin=USUAL_LEVEL * ones, areas=areas, normals=np.outer(ones, (0, 0, 1)))
    rig = SimpleNamespace(flesh=flesh_of(nodes, tets))
    body = SimpleNamespace(rig=rig, layers=layers, settings=Settings(), shear=Settings.shear_modulus, dtype=float)
    membrane = SkinTension(body).posed(None)
    squashed, gathered, stretched = (nodes * strain for strain in ((0, 0, -0.2), (-0.2, 0, 0), (0.2, 0, 0)))
    tension, green = moduli.SKIN_TENSION * 64, (1.2**2 - 1) / 2
    assert membrane.energy(squashed) == pytest.approx(0, abs=1e-9)
    assert membrane.energy(gathered) == pytest.approx(tension * 0.2**2 / 2)
    expected = tension * (0.2**2 / 2 + moduli.SKIN_STIFFENING * green**3 / 3)
    assert membrane.energy(stretched) == pytest.approx(expected, rel=1e-4)  # the strain is rounded by a millionth
