"""Living flesh's resistance to changes of shape and volume. It is at rest in the morph, whatever the keys did to it."""

from dataclasses import dataclass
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
from ..volume_band import VolumeBand
from .cell_shapes import CellShapes, cell_deformations, to_corners, volume_energy, volume_ratios
from .elastic import Elastic
from .energy import Energy
from .material import Number, cofactors, neo_hookean

_BULK_SHARE = 0.4  # of the rubber's ratio of bulk to shear modulus: flesh gives way as its blood leaves it
_BUNCHING = 0.7  # the share of its volume that flesh keeps where a flexed muscle gathers or stretches it
_LARGEST_REQUEST = 0.6  # change of volume ratio
_STIFFENING = 1.5  # stands in for the volume term, which a scalar matrix cannot hold
_STEP = 1e-5


@dataclass(frozen=True)
class _Term(Elastic):
    at: Drive


class SoftCells(Energy[_Term]):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        flesh, settings, cells = body.rig.flesh, body.settings, CellShapes(body.rig.flesh)
        shear = _shear_moduli(body)
        self._shear_weights = cells.solid_volumes * shear[flesh.tets].mean(axis=1)
        bulk = _BULK_SHARE * settings.bulk_modulus / settings.shear_modulus * shear[cells.corners].mean(axis=1)
        self._elements = cells.elements(self._shear_weights, bulk, body.dtype)
        self._band = VolumeBand(body, flesh.nodes[cells.corners].mean(axis=1), cells.volumes, self._ratios)

    @staticmethod
    def applies(settings: Settings) -> bool:
        return settings.living

    def posed(self, at: Drive) -> _Term:
        inputs, morph = self._inputs(at, self._targets(at)), at.morph.astype(self.body.dtype)
        return _Term(self._elements, _energy, inputs, morph, None, inputs, at)

    def gradient_derivative(self, term: _Term, u: Floats, change: Drive) -> Floats:
        # The band is made of maxima over the keys, so a difference is the plainest way.
        ahead, behind = (self._targets(_stepped(term.at, change, step)) for step in (_STEP, -_STEP))
        inputs = self._inputs(change, (ahead - behind) / (2 * _STEP))
        return term.gradient_derivative(u, change.morph, np.zeros_like(u), inputs)

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.of_tets += _STIFFENING * self._shear_weights

    def _inputs(self, at: Drive, targets: Floats) -> Packed:
        """The displacement of each cell's corners at which it is free of shear, and its target. Linear in both."""
        keyed = at.morph if at.flexed is None else at.morph - at.flexed
        rest = at.morph - (1 - self.body.follow[:, None]) * keyed
        return self._elements.evaluate(_gathered, rest, self._elements.pack(targets))[1]

    def _targets(self, at: Drive) -> Floats:
        ratios = self._ratios(at.morph)
        if at.flexing is None:
            excess = self._band.excess(at.pose, ratios)
        else:
            keyed, pulled = (self._ratios(at.morph - part) for part in (at.flexed, at.flexing[1]))
            excess = self._band.excess(at.pose, keyed) + _BUNCHING * self._band.smoothed(pulled - keyed)
        return ratios - excess / np.sqrt(np.sqrt(1 + np.square(excess / _LARGEST_REQUEST) ** 2))

    def _ratios(self, displacement: Floats) -> Floats:
        return volume_ratios(self._elements, displacement)


def _shear_moduli(body: Body) -> Floats:
    """(N,)."""
    flesh, fibres, layers = body.rig.flesh, body.rig.muscles.fibres, body.layers
    tets = flesh.tets[fibres.tets]
    in_muscle = tetrahedra.to_nodes(tets, tetrahedra.volumes(flesh.nodes, tets) * fibres.fractions, len(flesh.nodes))
    bulk = (in_muscle / body.node_volumes.clip(1e-9)).clip(0, 1) * layers.muscle / USUAL_LEVEL
    soft = moduli.by_fat(layers.fat, moduli.LEAN, moduli.FAT * moduli.firmness(body.settings))
    return (soft + moduli.MUSCLE * bulk) * body.shear / Settings.shear_modulus


def _stepped(at: Drive, change: Drive, step: float) -> Drive:
    flexing = None if at.flexing is None or change.flexing is None else at.flexing + step * change.flexing
    return at._replace(pose=at.pose.stepped(change.pose, step), morph=at.morph + step * change.morph, flexing=flexing)


def _gathered(corners: Floats, *others: Number) -> tuple[Any, ...]:
    return 0 * corners, corners, others[-1]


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
