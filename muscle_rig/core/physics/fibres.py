"""The tension along the muscles' fibres. An element is one muscle's part of one tetrahedron."""

from typing import Any

import numpy as np

from ..anatomy.flesh import Flesh
from ..anatomy.muscles import Fibres
from ..arrays import Floats
from ..compiled.elements import Elements, Packed
from ..geometry import tetrahedra
from .elastic import Elastic
from .material import Number, active_fibre, passive_fibre


class FibreTension:
    def __init__(self, flesh: Flesh, fibres: Fibres, peak_stresses: Floats, follow: Floats, dtype: Any) -> None:
        """peak_stresses: (M,). follow: how far each node follows the sculpt, (N,)."""
        tets = flesh.tets[fibres.tets]
        slopes = np.einsum("fci,fi->fc", tetrahedra.shape_gradients(flesh.nodes, tets), fibres.directions)
        weights = tetrahedra.volumes(flesh.nodes, tets) * fibres.fractions * peak_stresses[fibres.muscles]
        self._elements = Elements(tets, (fibres.directions, slopes, weights), dtype)
        self._muscles, self._follow = fibres.muscles, follow[tets].mean(axis=1)

    def posed(self, morph: Floats, own: Floats, activations: Floats) -> Elastic:
        """own: the activations that the pose asks for, (M,). activations: those with the artist's added."""
        elements = self._elements
        morph_inputs = elements.pack(own[self._muscles], self._follow)
        inputs = elements.pack(activations[self._muscles], np.ones(len(self._muscles)))
        return Elastic(
            elements, _energy, inputs, morph, elements.evaluate(_energy, morph, morph_inputs)[0], morph_inputs
        )

    def slopes(self, term: Elastic, morph: Floats, own: Floats, activations: Floats) -> tuple[Floats, Packed]:
        """The derivatives of a posed term's subtracted force and inputs, from those of what it was posed with."""
        morph_inputs, inputs = (self._elements.pack(a[self._muscles], 0 * self._follow) for a in (own, activations))
        return self._elements.differential(_energy, term.morph, term.morph_inputs, morph, morph_inputs)[0], inputs


def _energy(
    corners: Floats, direction: Floats, slopes: Floats, weight: Number, activation: Number, share: Number
) -> tuple[Any, ...]:
    fibre = direction + slopes @ corners
    stretch = np.sqrt(fibre @ fibre + 1e-12)
    energy, tension = np.array(active_fibre(stretch)) * activation + passive_fibre(stretch)
    return np.outer(slopes, fibre * (weight * share * tension / stretch)), weight * share * energy
