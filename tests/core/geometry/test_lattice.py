import numpy as np

from muscle_rig.core.geometry import lattice, tetrahedra
from muscle_rig.core.geometry.surface import Surface
from shapes import block


def test_tetrahedra_fill_a_box_and_share_their_inner_faces():
    nodes, tets = block(3, 2, 4)
    volumes = tetrahedra.volumes(nodes, tets)
    assert volumes.min() > 0
    assert np.isclose(volumes.sum(), 24)
    assert np.isclose(np.linalg.norm(Surface(nodes, tetrahedra.boundary(tets)).area_vectors(), axis=1).sum(), 52)


def test_two_sheets_in_one_cube_get_a_cell_each():
    voxels = np.array([(x, y, z) for x in range(4) for y in range(4) for z in (0, 3)])
    covered = lattice.cover(voxels, lattice.neighbouring_voxels(voxels), 4)
    assert len(covered.cells) == 2
    assert not set(covered.cells[0]) & set(covered.cells[1])


def test_the_laplacian_gives_the_dirichlet_energy_of_a_linear_function():
    nodes, tets = block(2, 2, 2)
    values = nodes @ (1, 2, 3)
    assert np.isclose(values @ tetrahedra.laplacian(nodes, tets, tetrahedra.volumes(nodes, tets)) @ values, 8 * 14)
