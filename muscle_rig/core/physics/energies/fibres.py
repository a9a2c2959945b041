"""The tension along the muscles' fibres. An element is one muscle's part of one tetrahedron."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ...compiled.elements import Elements
from ...geometry import tetrahedra
from ..body import Body
from ..drive import Drive
from .elastic import Elastic
from .energy import Energy
from .material import Number, active_fibre, passive_fibre


class FibreTension(Energy[Elastic]):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        flesh, fibres = body.rig.flesh, body.rig.muscles.fibres
        peak_stresses = body.stress_scale * body.settings.fibre_stress * body.strengths
        tets = flesh.tets[fibres.tets]
        gradients = np.einsum("fci,fi->fc", tetrahedra.shape_gradients(flesh.nodes, tets), fibres.directions)
        weights = tetrahedra.volumes(flesh.nodes, tets) * fibres.fractions * peak_stresses[fibres.muscles]
        self._elements = Elements(tets, (fibres.directions, gradients, weights), body.dtype)
        self._muscles, self._follow = fibres.muscles, body.follow[tets].mean(axis=1)

    def posed(self, at: Drive) -> Elastic:
        elements, morph = self._elements, at.morph.astype(self.body.dtype)
        morph_inputs = elements.pack(at.own[self._muscles], self._follow)
        inputs = elements.pack(at.activations[self._muscles], np.ones(len(self._muscles)))
        subtracted = elements.evaluate(_energy, morph, morph_inputs)[0]
        return Elastic(elements, _energy, inputs, morph, subtracted, morph_inputs)

    def gradient_derivative(self, term: Elastic, u: Floats, change: Drive) -> Floats:
        elements, still = self._elements, 0 * self._follow
        morph_inputs, inputs = (elements.pack(own[self._muscles], still) for own in (change.own, change.activations))
        subtracted = elements.differential(_energy, term.morph, term.morph_inputs, change.morph, morph_inputs)[0]
        return term.gradient_derivative(u, change.morph, subtracted, inputs)


def _energy(
    corners: Floats, direction: Floats, gradients: Floats, weight: Number, activation: Number, share: Number
) -> tuple[Any, ...]:
    fibre = direction + gradients @ corners
    stretch = np.sqrt(fibre @ fibre + 1e-12)
    energy, tension = np.array(active_fibre(stretch)) * activation + passive_fibre(stretch)
    return np.outer(gradients, fibre * (weight * share * tension / stretch)), weight * share * energy
