"""The flesh's resistance to changes of shape and volume. An element is a cell of five tetrahedra."""

from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...compiled.elements import Elements
from ...geometry import tetrahedra
from ...geometry.lattice import TETS_PER_CELL
from ..body import Body
from ..drive import Drive
from .elastic import Elastic
from .energy import Energy
from .material import OWN_BULK, Number, cofactors, compression, mooney_rivlin

# Corners 0 to 3 are the central tetrahedron's, and corner 4 + k lies across the cell from corner k.
_TETS = np.array([(4, 1, 2, 3), (5, 0, 2, 3), (6, 0, 1, 3), (7, 0, 1, 2), (0, 1, 2, 3)])
_LEAST_FRACTION = 0.2  # nodes outside the flesh still need something to hold them
_STRAINED = 2.0  # stress, in shear moduli
_UNSEEN = 0.025  # change of volume ratio; less is left to the sculpt, so that the fringe of a key stays still
_LARGEST_REQUEST = 3.0  # change of volume ratio; a morph asks for more only in cells that bridge a crease
_STIFFENING = 2.0  # stands in for the volume term, which a scalar matrix cannot hold


class Cells(Energy[Elastic]):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        flesh = body.rig.flesh
        corners, order = _cells(flesh.tets)
        gradients = tetrahedra.shape_gradients(flesh.nodes, corners[:, _TETS].reshape(-1, 4))[:, 1:]
        volumes, fractions = tetrahedra.volumes(flesh.nodes, flesh.tets), flesh.fractions
        self._shear_weights = volumes * fractions.clip(_LEAST_FRACTION) * body.shear[flesh.tets].mean(axis=1)
        filled = (volumes * fractions.clip(1e-3))[order]
        constants = (
            gradients.reshape(-1, TETS_PER_CELL, 3, 3),
            self._shear_weights[order],
            filled / filled.sum(axis=1, keepdims=True),
            body.settings.bulk_modulus * filled.sum(axis=1),
        )
        self._elements = Elements(corners, constants, body.dtype)
        self._follow, self._is_lid = body.follow[corners].mean(axis=1), flesh.is_lid
        self._targets = body.sculpted(self._volume_ratios)

    def posed(self, at: Drive) -> Elastic:
        morph = at.morph.astype(self.body.dtype)
        morph_inputs = self._elements.pack(self._follow, self._is_lid, self._targets(at.pose.weights))
        subtracted, inputs = self._elements.evaluate(_at_morph, morph, morph_inputs)
        return Elastic(self._elements, _energy, inputs, morph, subtracted, morph_inputs)

    def gradient_derivative(self, term: Elastic, u: Floats, change: Drive) -> Floats:
        targets = self._targets.derivative(change.pose.weights)
        morph_inputs = self._elements.pack(0 * targets, 0 * targets, targets)
        at_morph = self._elements.differential(_at_morph, term.morph, term.morph_inputs, change.morph, morph_inputs)
        return term.gradient_derivative(u, change.morph, *at_morph)

    def add_stiffness(self, of_tets: Floats, of_nodes: Floats) -> None:
        of_tets += _STIFFENING * self._shear_weights

    def _volume_ratios(self, at: Drive) -> Floats:
        """J of each cell's flesh in the morph."""
        ratios = self._elements.evaluate(_volume_ratio, at.morph, self._elements.pack(self._follow))[1]
        return self._elements.unpack(ratios)[0]


def _cells(tets: Ints) -> tuple[Ints, Ints]:
    """Each cell's corners, (C, 8), and the numbers of its tetrahedra in the order of _TETS, (C, 5)."""
    cells = tets.reshape(-1, TETS_PER_CELL, 4)
    holds = (cells[:, 4, :, None, None] == cells[:, None, :4]).any(axis=3)
    order = np.c_[holds.argmin(axis=2), np.full(len(cells), 4)] + TETS_PER_CELL * np.arange(len(cells))[:, None]
    return np.c_[cells[:, 4], tets[order[:, :4], 0]], order


def _deformations(corners: Floats, gradients: Floats) -> list[Floats]:
    return [np.eye(3) + (corners[tet[1:]] - corners[tet[0]]).T @ gradient for tet, gradient in zip(_TETS, gradients)]


def _to_corners(stresses: list[Floats], gradients: Floats) -> Floats:
    """The derivative by the corners, from those by each F."""
    sums = np.zeros((8, 3), object)
    for tet, stress, gradient in zip(_TETS, stresses, gradients):
        edges = gradient @ stress.T
        sums[tet[1:]] += edges
        sums[tet[0]] -= edges.sum(axis=0)
    return sums


def _mean_volume(deformations: list[Floats], shares: Floats) -> Number:
    return sum(share * (f[0] @ cofactors(f)[0]) for f, share in zip(deformations, shares))


def _shape(deformation: Floats, linear: Number) -> tuple[Number, Floats]:
    energy, stress = mooney_rivlin(deformation)
    return (1 - linear) * energy + linear / 2 * np.sum(deformation**2), stress * (1 - linear) + deformation * linear


def _volume_ratio(corners: Floats, gradients: Floats, _shear: Floats, shares: Floats, *_: Number) -> tuple[Any, ...]:
    return 0 * corners, _mean_volume(_deformations(corners, gradients), shares)


def _at_morph(
    corners: Floats,
    gradients: Floats,
    shear: Floats,
    shares: Floats,
    bulk: Number,
    follow: Number,
    is_lid: Number,
    target: Number,
) -> tuple[Any, ...]:
    """The force to subtract, and the inputs of `_energy`.

    Where the sculpt strains flesh far past what flesh can do, Mooney-Rivlin is not convex, and the morph would be an
    equilibrium that buckles. So there it gives way to a linear material whose rest shape is the morph.
    """
    deformations = _deformations(corners, gradients)
    linear, subtracted = [], []
    for deformation, weight in zip(deformations, shear):
        stress = mooney_rivlin(deformation)[1]
        strained = np.sum(stress**2) / _STRAINED**2
        linear.append(follow * strained / (1 + strained))
        subtracted.append(stress * (weight * follow * (1 - linear[-1])) + deformation * (weight * linear[-1]))
    morphed = _mean_volume(deformations, shares)
    # Following the sculpt holds on to the morph's volume too. Asking for that much more cancels it.
    request = (1 - is_lid) * (target - morphed) * (1 + follow * OWN_BULK * (sum(shear) / (bulk + 1e-9)).clip(0, 0.05))
    request = request * (1 - follow / (1 + (request / _UNSEEN) ** 4))
    request = request / np.sqrt(np.sqrt(1 + (request / _LARGEST_REQUEST) ** 4))
    return _to_corners(subtracted, gradients), np.array(linear), morphed + request


def _energy(
    corners: Floats, gradients: Floats, shear: Floats, shares: Floats, bulk: Number, linear: Floats, target: Number
) -> tuple[Any, ...]:
    deformations = _deformations(corners, gradients)
    scale = 1 / target.clip(1, None)
    energy, pressure = compression(1 + (_mean_volume(deformations, shares) - target) * scale)
    energy, pressure = bulk * energy, bulk * pressure * scale
    stresses = []
    for deformation, weight, share, own_linear in zip(deformations, shear, shares, linear):
        density, stress = _shape(deformation, own_linear)
        energy += weight * density
        stresses.append(stress * weight + cofactors(deformation) * (pressure * share))
    return _to_corners(stresses, gradients), energy
