"""Living flesh's resistance to changes of shape and volume. It is at rest in the morph, whatever the keys did to it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...anatomy.layers import USUAL_LEVEL
from ...arrays import Floats
from ...compiled.elements import Packed
from ...geometry import tetrahedra
from .. import moduli
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..settings import Settings
from .cell_shapes import CellShapes, cell_deformations, to_corners, volume_energy, volume_gradients
from .elastic import Elastic
from .energy import Energy
from .material import Number, cofactors, neo_hookean
from .volume_targets import Link, VolumeTargets

_BULK_SHARE = 0.4  # of the rubber's ratio of bulk to shear modulus: flesh gives way as its blood leaves it
_STIFFENING = 1.5  # stands in for the volume term, which a scalar matrix cannot hold


@dataclass(frozen=True)
class _Term(Elastic):
    target_derivatives: Callable[[], list[Link]]  # found when first needed


class SoftCells(Energy[_Term]):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        flesh, settings, cells = body.rig.flesh, body.settings, CellShapes(body.rig.flesh)
        shear = _shear_moduli(body)
        self._shear_weights = cells.solid_volumes * shear[flesh.tets].mean(axis=1)
        bulk = _BULK_SHARE * settings.bulk_modulus / settings.shear_modulus * shear[cells.corners].mean(axis=1)
        self._elements = cells.elements(self._shear_weights, bulk, body.dtype)
        self._targets = VolumeTargets(body, cells, self._elements)

    @staticmethod
    def applies(settings: Settings) -> bool:
        return settings.living

    def posed(self, at: Drive) -> _Term:
        inputs, morph = self._inputs(at, self._targets(at)), at.morph.astype(self.body.dtype)
        return _Term(self._elements, _energy, inputs, morph, None, inputs, cache(lambda: self._targets.derivatives(at)))

    def gradient_derivative(self, term: _Term, u: Floats, change: Drive) -> Floats:
        targets = np.sum([matrix @ part(change).ravel() for matrix, part in term.target_derivatives()], axis=0)
        return term.gradient_derivative(u, change.morph, np.zeros_like(u), self._inputs(change, targets))

    def weighted_derivative(self, term: _Term, u: Floats, adjoint: Floats) -> Callable[[Drive], float]:
        elements, at, zeros = self._elements, term.morph + u, np.zeros(len(self._elements.corners))
        # The gradient's derivatives by the morph and by the rest are both symmetric.
        by_morph, by_rest = (
            elements.differential(_energy, at, term.inputs, step, self._gathered(rest, zeros))[0].astype(float)
            for step, rest in ((adjoint, 0 * u), (0 * u, adjoint))
        )
        pressures = elements.differential(_pressure, at, term.inputs, 0 * u, self._gathered(0 * u, zeros + 1))[1]
        by_targets = elements.unpack(pressures)[0] * (volume_gradients(elements, at) @ adjoint.ravel())
        rows = [(matrix.T @ by_targets, part) for matrix, part in term.target_derivatives()]
        rows += [(by_morph + by_rest, lambda change: change.morph)]
        rows += [((self.body.follow[:, None] - 1) * by_rest, lambda change: change.keyed)]
        return lambda change: float(sum(np.vdot(row, part(change)) for row, part in rows))

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.of_tets += _STIFFENING * self._shear_weights

    def _inputs(self, at: Drive, targets: Floats) -> Packed:
        """The displacement of each cell's corners at which it is free of shear, and its target. Linear in both."""
        return self._gathered(at.morph - (1 - self.body.follow[:, None]) * at.keyed, targets)

    def _gathered(self, rest: Floats, targets: Floats) -> Packed:
        return self._elements.evaluate(_gathered, rest, self._elements.pack(targets))[1]


def _shear_moduli(body: Body) -> Floats:
    """(N,)."""
    flesh, fibres, layers = body.rig.flesh, body.rig.muscles.fibres, body.layers
    tets = flesh.tets[fibres.tets]
    in_muscle = tetrahedra.to_nodes(tets, tetrahedra.volumes(flesh.nodes, tets) * fibres.fractions, len(flesh.nodes))
    bulk = (in_muscle / body.node_volumes.clip(1e-9)).clip(0, 1) * layers.muscle / USUAL_LEVEL
    soft = moduli.by_fat(layers.fat, moduli.LEAN, moduli.FAT * moduli.firmness(body.settings))
    return (soft + moduli.MUSCLE * bulk) * body.shear / Settings.shear_modulus


def _gathered(corners: Floats, *others: Number) -> tuple[Any, ...]:
    return 0 * corners, corners, others[-1]


def _pressure(
    corners: Floats, gradients: Floats, _shear: Floats, shares: Floats, bulk: Number, _rest: Floats, target: Number
) -> tuple[Any, ...]:
    return 0 * corners, volume_energy(cell_deformations(corners, gradients), shares, bulk, target)[1]


def _energy(
    corners: Floats, gradients: Floats, shear: Floats, shares: Floats, bulk: Number, rest: Floats, target: Number
) -> tuple[Any, ...]:
    """The volume is that of the posed cell. The shear is of what it adds to the rest, so that no morph buckles."""
    deformations = cell_deformations(corners, gradients)
    energy, pressure = volume_energy(deformations, shares, bulk, target)
    stresses = []
    for posed, added, weight, share in zip(deformations, cell_deformations(corners - rest, gradients), shear, shares):
        density, stress = neo_hookean(added)
        energy += weight * density
        stresses.append(stress * weight + cofactors(posed) * (pressure * share))
    return to_corners(stresses, gradients), energy
