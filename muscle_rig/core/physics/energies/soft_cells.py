"""Living flesh's resistance to changes of shape and volume. It is at rest in the morph, whatever the keys did to it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from ...anatomy.layers import USUAL_LEVEL
from ...arrays import Floats
from ...compiled.elements import Packed
from ...face.pose import Pose
from ...geometry import tetrahedra
from .. import moduli
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..settings import Settings
from ..volume_band import VolumeBand
from .cell_shapes import CellShapes, cell_deformations, to_corners, volume_energy, volume_gradients, volume_ratios
from .elastic import Elastic
from .energy import Energy
from .material import Number, cofactors, neo_hookean

_BULK_SHARE = 0.4  # of the rubber's ratio of bulk to shear modulus: flesh gives way as its blood leaves it
_BUNCHING = 0.7  # the share of its volume that flesh keeps where a flexed muscle gathers or stretches it
_LARGEST_REQUEST = 0.6  # change of volume ratio
_STIFFENING = 1.5  # stands in for the volume term, which a scalar matrix cannot hold

_Link: TypeAlias = tuple[LinearOperator, Callable[[Drive], Floats]]  # a matrix, and the part of a change that it takes


@dataclass(frozen=True)
class _Term(Elastic):
    at: Drive
    links: list[_Link] = field(default_factory=list)  # found when first needed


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
        targets = sum(matrix @ part(change).ravel() for matrix, part in self._target_derivatives(term))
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
        rows = [(matrix.T @ by_targets, part) for matrix, part in self._target_derivatives(term)]
        rows += [(by_morph, lambda change: change.morph), (by_rest, self._rest)]
        return lambda change: float(sum(np.vdot(row, part(change)) for row, part in rows))

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.of_tets += _STIFFENING * self._shear_weights

    def _inputs(self, at: Drive, targets: Floats) -> Packed:
        return self._gathered(self._rest(at), targets)

    def _rest(self, at: Drive) -> Floats:
        """The displacement at which the flesh is free of shear. It is linear in the drive."""
        return at.morph - (1 - self.body.follow[:, None]) * _keyed(at)

    def _gathered(self, rest: Floats, targets: Floats) -> Packed:
        return self._elements.evaluate(_gathered, rest, self._elements.pack(targets))[1]

    def _targets(self, at: Drive) -> Floats:
        ratios = self._ratios(at.morph)
        excess = self._excess(at, ratios)
        return ratios - excess / np.sqrt(np.sqrt(1 + np.square(excess / _LARGEST_REQUEST) ** 2))

    def _excess(self, at: Drive, ratios: Floats) -> Floats:
        if at.flexing is None:
            return self._band.excess(at.pose, ratios)
        keyed, pulled = self._ratios(_keyed(at)), self._ratios(_pulled(at))
        return self._band.excess(at.pose, keyed) + _BUNCHING * (self._band.smoothing @ (pulled - keyed))

    def _target_derivatives(self, term: _Term) -> list[_Link]:
        """The derivative of the targets along a change is the sum of these."""
        if term.links:
            return term.links
        at, body = term.at, self.body

        def by(displacement: Floats) -> LinearOperator:
            return aslinearoperator(volume_gradients(self._elements, displacement))

        excess = self._excess(at, self._ratios(at.morph))
        taken = aslinearoperator(diags_array(-((1 + (excess / _LARGEST_REQUEST) ** 4) ** -1.25)))
        by_ratios, by_weights = (taken @ own for own in self._band.derivatives(at.pose, self._ratios(_keyed(at))))
        term.links.append((by(at.morph), lambda change: change.morph))
        term.links.append((by_ratios @ by(_keyed(at)), _keyed))
        term.links.append((by_weights, lambda change: change.pose.weights))
        if at.flexing is not None:
            bunching = _BUNCHING * taken @ self._band.smoothing
            term.links.extend([(bunching @ by(_pulled(at)), _pulled), (-bunching @ by(_keyed(at)), _keyed)])
        if len(at.pose.bones):
            keyless = body.drive(replace(at.pose, weights=0 * at.pose.weights))
            by_bones = (body.settings.strict_volume - 1) * by_ratios @ by(_keyed(keyless))
            term.links.append((by_bones, lambda change: _by_bones(body, keyless.pose, change.pose.bones)))
        return term.links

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


def _keyed(at: Drive) -> Floats:
    return at.morph if at.flexed is None else at.morph - at.flexed


def _pulled(at: Drive) -> Floats:
    return at.morph if at.flexing is None else at.morph - at.flexing[1]


def _by_bones(body: Body, pose: Pose, bones: Floats) -> Floats:
    if not bones.any():
        return np.zeros_like(body.rig.flesh.nodes)
    return body.morphs.derivative(body.rig.survey, body.rig.flesh, pose, 0 * pose.weights, bones)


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
