"""One stiff rubber's resistance to changes of shape and volume."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..settings import Settings
from .cell_shapes import CellShapes, cell_deformations, mean_volume, to_corners, volume_energy, volume_ratios
from .elastic import Elastic
from .energy import Energy
from .material import OWN_BULK, Number, cofactors, mooney_rivlin

_STRAINED = 2.0  # stress, in shear moduli
_UNSEEN = 0.025  # change of volume ratio; less is left to the sculpt, so that the fringe of a key stays still
_LARGEST_REQUEST = 3.0  # change of volume ratio; a morph asks for more only in cells that bridge a crease
_STIFFENING = 2.0  # stands in for the volume term, which a scalar matrix cannot hold


class Cells(Energy[Elastic]):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        flesh, cells = body.rig.flesh, CellShapes(body.rig.flesh)
        self._shear_weights = cells.solid_volumes * body.shear[flesh.tets].mean(axis=1)
        self._elements = cells.elements(self._shear_weights, body.settings.bulk_modulus, body.dtype)
        self._follow, self._is_lid = body.follow[cells.corners].mean(axis=1), flesh.is_lid
        self._targets = body.sculpted(lambda at: volume_ratios(self._elements, at.morph))

    @staticmethod
    def applies(settings: Settings) -> bool:
        return not settings.living

    def posed(self, at: Drive) -> Elastic:
        morph = at.morph.astype(self.body.dtype)
        morph_inputs = self._elements.pack(self._follow, self._is_lid, self._targets(at.pose))
        subtracted, inputs = self._elements.evaluate(_at_morph, morph, morph_inputs)
        return Elastic(self._elements, _energy, inputs, morph, subtracted, morph_inputs)

    def gradient_derivative(self, term: Elastic, u: Floats, change: Drive) -> Floats:
        targets = self._targets.derivative(change.pose.weights)
        morph_inputs = self._elements.pack(0 * targets, 0 * targets, targets)
        at_morph = self._elements.differential(_at_morph, term.morph, term.morph_inputs, change.morph, morph_inputs)
        return term.gradient_derivative(u, change.morph, *at_morph)

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.of_tets += _STIFFENING * self._shear_weights


def _shape(deformation: Floats, linear: Number) -> tuple[Number, Floats]:
    energy, stress = mooney_rivlin(deformation)
    return (1 - linear) * energy + linear / 2 * np.sum(deformation**2), stress * (1 - linear) + deformation * linear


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
    deformations = cell_deformations(corners, gradients)
    linear, subtracted = [], []
    for deformation, weight in zip(deformations, shear):
        stress = mooney_rivlin(deformation)[1]
        strained = np.sum(stress**2) / _STRAINED**2
        linear.append(follow * strained / (1 + strained))
        subtracted.append(stress * (weight * follow * (1 - linear[-1])) + deformation * (weight * linear[-1]))
    morphed = mean_volume(deformations, shares)
    # Following the sculpt holds on to the morph's volume too. Asking for that much more cancels it.
    request = (1 - is_lid) * (target - morphed) * (1 + follow * OWN_BULK * (sum(shear) / (bulk + 1e-9)).clip(0, 0.05))
    request = request * (1 - follow / (1 + (request / _UNSEEN) ** 4))
    request = request / np.sqrt(np.sqrt(1 + (request / _LARGEST_REQUEST) ** 4))
    return to_corners(subtracted, gradients), np.array(linear), morphed + request


def _energy(
    corners: Floats, gradients: Floats, shear: Floats, shares: Floats, bulk: Number, linear: Floats, target: Number
) -> tuple[Any, ...]:
    deformations = cell_deformations(corners, gradients)
    energy, pressure = volume_energy(deformations, shares, bulk, target)
    stresses = []
    for deformation, weight, share, own_linear in zip(deformations, shear, shares, linear):
        density, stress = _shape(deformation, own_linear)
        energy += weight * density
        stresses.append(stress * weight + cofactors(deformation) * (pressure * share))
    return to_corners(stresses, gradients), energy
