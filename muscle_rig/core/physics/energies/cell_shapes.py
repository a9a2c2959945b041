"""The flesh as elements that are each a cell of five tetrahedra, for any material."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...anatomy.flesh import Flesh
from ...arrays import Floats, Ints, Sparse
from ...compiled.elements import Elements
from ...geometry import tetrahedra
from ...geometry.lattice import TETS_PER_CELL
from .material import Number, cofactors, compression

# Corners 0 to 3 are the central tetrahedron's, and corner 4 + k lies across the cell from corner k.
TETS = np.array([(4, 1, 2, 3), (5, 0, 2, 3), (6, 0, 1, 3), (7, 0, 1, 2), (0, 1, 2, 3)])
_LEAST_FRACTION = 0.2  # nodes outside the flesh still need something to hold them


class CellShapes:
    def __init__(self, flesh: Flesh) -> None:
        self.corners, self._order = cell_corners(flesh.tets)
        self._gradients = tetrahedra.shape_gradients(flesh.nodes, self.corners[:, TETS].reshape(-1, 4))[:, 1:]
        volumes = tetrahedra.volumes(flesh.nodes, flesh.tets)
        self.solid_volumes = volumes * flesh.fractions.clip(_LEAST_FRACTION)  # (T,): what resists shear
        self._filled = (volumes * flesh.fractions.clip(1e-3))[self._order]
        self.volumes = self._filled.sum(axis=1)  # (C,): of flesh

    def elements(self, shear_weights: Floats, bulk_moduli: Floats | float, dtype: Any) -> Elements:
        """Their constants are the gradients, the shear weights, each tetrahedron's share of flesh, and the bulk."""
        gradients, shares = self._gradients.reshape(-1, TETS_PER_CELL, 3, 3), self._filled / self.volumes[:, None]
        return Elements(
            self.corners, (gradients, shear_weights[self._order], shares, bulk_moduli * self.volumes), dtype
        )


def volume_ratios(elements: Elements, displacement: Floats) -> Floats:
    """J of each cell's flesh, (C,)."""
    no_inputs = elements.pack(np.zeros(len(elements.corners)))
    return elements.unpack(elements.evaluate(_volume_ratio, displacement, no_inputs)[1])[0]


def volume_gradients(elements: Elements, displacement: Floats) -> Sparse:
    """The derivatives of `volume_ratios` by the displacement, (C, 3 N)."""
    no_inputs = elements.pack(np.zeros(len(elements.corners)))
    [values] = elements.unpack(elements.evaluate(_volume_gradient, displacement, no_inputs)[1])
    columns = (3 * elements.corners[..., None] + np.arange(3)).ravel()
    starts = np.arange(0, columns.size + 1, values[0].size)
    return csr_array((values.astype(float).ravel(), columns, starts), (len(values), displacement.size))


def cell_corners(tets: Ints) -> tuple[Ints, Ints]:
    """Each cell's corners, (C, 8), and the numbers of its tetrahedra in the order of TETS, (C, 5)."""
    cells = tets.reshape(-1, TETS_PER_CELL, 4)
    holds = (cells[:, 4, :, None, None] == cells[:, None, :4]).any(axis=3)
    order = np.c_[holds.argmin(axis=2), np.full(len(cells), 4)] + TETS_PER_CELL * np.arange(len(cells))[:, None]
    return np.c_[cells[:, 4], tets[order[:, :4], 0]], order


def cell_deformations(corners: Floats, gradients: Floats) -> list[Floats]:
    return [np.eye(3) + (corners[tet[1:]] - corners[tet[0]]).T @ gradient for tet, gradient in zip(TETS, gradients)]


def to_corners(stresses: list[Floats], gradients: Floats) -> Floats:
    """The derivative by the corners, from those by each F."""
    sums = np.zeros((8, 3), object)
    for tet, stress, gradient in zip(TETS, stresses, gradients):
        edges = gradient @ stress.T
        sums[tet[1:]] += edges
        sums[tet[0]] -= edges.sum(axis=0)
    return sums


def mean_volume(deformations: list[Floats], shares: Floats) -> Number:
    return sum(share * (f[0] @ cofactors(f)[0]) for f, share in zip(deformations, shares))


def volume_energy(deformations: list[Floats], shares: Floats, bulk: Number, target: Number) -> tuple[Number, Number]:
    """And its derivative by the mean volume ratio. A target above 1 is the unit in which a miss is measured."""
    scale = 1 / target.clip(1, None)
    energy, pressure = compression(1 + (mean_volume(deformations, shares) - target) * scale)
    return bulk * energy, bulk * pressure * scale


def _volume_ratio(corners: Floats, gradients: Floats, _shear: Floats, shares: Floats, *_: Number) -> tuple[Any, ...]:
    return 0 * corners, mean_volume(cell_deformations(corners, gradients), shares)


def _volume_gradient(corners: Floats, gradients: Floats, _shear: Floats, shares: Floats, *_: Number) -> tuple[Any, ...]:
    by_deformations = [cofactors(f) * share for f, share in zip(cell_deformations(corners, gradients), shares)]
    return 0 * corners, to_corners(by_deformations, gradients)
