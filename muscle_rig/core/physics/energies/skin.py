"""The skin as a membrane over the morph: under tension at rest, and ever stiffer as it is stretched from there.

The tension spreads a dent, as a drumhead's does. The stiffening is why a finger takes the whole cheek along. Skin does
not resist being gathered.
"""

from typing import Any

import numpy as np

from ...anatomy.layers import USUAL_LEVEL
from ...arrays import Floats
from ...compiled.elements import Elements
from ...geometry import tetrahedra
from ...geometry.surface import tangents, unit
from .. import moduli
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..settings import Settings
from .elastic import Elastic
from .energy import Unposed
from .material import Number

_GRAZED = 0.1  # of the usual area: a node that carries less is left out
_ROUNDED = 1e-6  # strain: where the two principal ones meet, the formula has a corner


class SkinTension(Unposed[Elastic]):
    """No node lies on the skin, so each tetrahedron near it takes a share of its area."""

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        flesh, layers = body.rig.flesh, body.layers
        tension = moduli.SKIN_TENSION * moduli.firmness(body.settings) * body.shear / Settings.shear_modulus
        tets = flesh.tets[(layers.areas[flesh.tets] > _GRAZED * np.median(layers.areas[layers.areas > 0])).all(axis=1)]
        volumes, normals = tetrahedra.volumes(flesh.nodes, tets), unit(layers.normals[tets].sum(axis=1))
        for_each_volume = layers.areas / tetrahedra.to_nodes(tets, volumes, len(flesh.nodes)).clip(1e-9)
        weights = volumes * (tension * layers.skin / USUAL_LEVEL * for_each_volume)[tets].mean(axis=1)
        self._stiffness = tetrahedra.laplacian(flesh.nodes, tets, weights, normals)

        along, still = tangents(normals), np.zeros(flesh.nodes.shape, body.dtype)
        gradients = along @ tetrahedra.shape_gradients(flesh.nodes, tets).swapaxes(1, 2)
        elements = Elements(tets, (along, gradients), body.dtype)
        inputs = elements.pack(weights)
        self._term = Elastic(elements, _energy, inputs, still, None, inputs)

    @staticmethod
    def applies(settings: Settings) -> bool:
        return settings.living

    def posed(self, at: Drive) -> Elastic:
        return self._term

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.matrices.append(self._stiffness)


def _energy(corners: Floats, along: Floats, gradients: Floats, weight: Number) -> tuple[Any, ...]:
    """|grad u|^2 / 2 along the skin, and the cube of each principal Green strain that is a stretch."""
    slopes = gradients @ corners
    axes = along + slopes
    first, second, shear = (axes[0] @ axes[0] - 1) / 2, (axes[1] @ axes[1] - 1) / 2, axes[0] @ axes[1] / 2
    mean, skew = (first + second) / 2 - 2 * _ROUNDED, (first - second) / 2
    radius = np.sqrt(skew**2 + shear**2 + _ROUNDED**2)
    most, least = (mean + radius).clip(0, None), (mean - radius).clip(0, None)
    even, odd = (most**2 + least**2) / 2, (most**2 - least**2) / (2 * radius)
    stress = np.array([[even + odd * skew, odd * shear], [odd * shear, even - odd * skew]]) * moduli.SKIN_STIFFENING
    energy = np.sum(slopes * slopes) / 2 + moduli.SKIN_STIFFENING / 3 * (most**3 + least**3)
    return gradients.T @ ((slopes + stress @ axes) * weight), weight * energy
