"""The volume that each cell of living flesh is held to: the morph's, less what lies beyond the band."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from ...arrays import Floats
from ...compiled.elements import Elements
from ...face.pose import Pose
from ..body import Body
from ..drive import Drive
from ..volume_band import VolumeBand
from .cell_shapes import CellShapes, volume_gradients, volume_ratios

_BUNCHING = 0.7  # the share of its volume that flesh keeps where a flexed muscle gathers or stretches it
_LARGEST_REQUEST = 0.6  # change of volume ratio

Link: TypeAlias = tuple[LinearOperator, Callable[[Drive], Floats]]  # a matrix, and the part of a change that it takes


class VolumeTargets:
    def __init__(self, body: Body, cells: CellShapes, elements: Elements) -> None:
        self._body, self._elements = body, elements
        self._band = VolumeBand(body, body.rig.flesh.nodes[cells.corners].mean(axis=1), cells.volumes, self._ratios)

    def __call__(self, at: Drive) -> Floats:
        """As volume ratios, (C,)."""
        ratios = self._ratios(at.morph)
        excess = self._excess(at, ratios)
        return ratios - excess / np.sqrt(np.sqrt(1 + np.square(excess / _LARGEST_REQUEST) ** 2))

    def derivatives(self, at: Drive) -> list[Link]:
        """The derivative of the targets along a change is the sum of these."""
        body, excess = self._body, self._excess(at, self._ratios(at.morph))
        taken = aslinearoperator(diags_array(-((1 + np.square(excess / _LARGEST_REQUEST) ** 2) ** -1.25)))
        by_ratios, by_weights = (taken @ own for own in self._band.derivatives(at.pose, self._ratios(at.keyed)))
        links: list[Link] = [(by_weights, lambda change: change.pose.weights)]
        by_morph = by_keyed = self._gradients(at.morph)
        if at.flexing is not None:
            by_keyed, bunching = self._gradients(at.keyed), _BUNCHING * taken @ self._band.smoothing
            links += [(bunching @ self._gradients(_pulled(at)), _pulled)]
            links += [(-bunching @ by_keyed, lambda change: change.keyed)]
        links += [(by_morph, lambda change: change.morph), (by_ratios @ by_keyed, lambda change: change.keyed)]
        if len(at.pose.bones):
            keyless = body.drive(replace(at.pose, weights=0 * at.pose.weights))
            by_bones = (body.settings.strict_volume - 1) * by_ratios @ self._gradients(keyless.keyed)
            links += [(by_bones, lambda change: self._boned(keyless.pose, change.pose.bones))]
        return links

    def _excess(self, at: Drive, ratios: Floats) -> Floats:
        if at.flexing is None:
            return self._band.excess(at.pose, ratios)
        keyed, pulled = self._ratios(at.keyed), self._ratios(_pulled(at))
        return self._band.excess(at.pose, keyed) + _BUNCHING * (self._band.smoothing @ (pulled - keyed))

    def _ratios(self, displacement: Floats) -> Floats:
        return volume_ratios(self._elements, displacement)

    def _gradients(self, displacement: Floats) -> LinearOperator:
        return aslinearoperator(volume_gradients(self._elements, displacement))

    def _boned(self, pose: Pose, bones: Floats) -> Floats:
        """The derivative of the morph along a change of the bones alone."""
        rig = self._body.rig
        if not bones.any():
            return np.zeros_like(rig.flesh.nodes)
        return self._body.morphs.derivative(rig.survey, rig.flesh, pose, 0 * pose.weights, bones)


def _pulled(at: Drive) -> Floats:
    """The morph without the bulges of flexed muscles."""
    return at.morph if at.flexing is None else at.morph - at.flexing[1]
