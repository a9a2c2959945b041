"""Simple solids."""

import numpy as np

from muscle_rig.core.geometry import lattice
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.geometry.tubes import tube


def ball(centre, radius, rings=24):
    up, around = np.meshgrid(np.linspace(-1, 1, rings + 2)[1:-1] * np.pi / 2, np.arange(2 * rings) * np.pi / rings)
    surface = tube(np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]).T)
    return Surface(centre + radius * surface.vertices, surface.triangles)


def block(*cells):
    """The nodes and tetrahedra of a box of unit cells."""
    voxels = np.indices(2 * np.array(cells)).reshape(3, -1).T
    covered = lattice.cover(voxels, lattice.neighbouring_voxels(voxels), 2)
    return covered.nodes.astype(float), covered.tets()
