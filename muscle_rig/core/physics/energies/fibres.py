"""The tension along the muscles' fibres. An element is one muscle's part of one tetrahedron."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Floats
from ...compiled.elements import Elements, Packed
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

    def weighted_derivative(self, term: Elastic, u: Floats, adjoint: Floats) -> Callable[[Drive], float]:
        by_morph, by_activations = self._transposed(term.morph + u, term.inputs, np.ones(len(self._follow)), adjoint)
        subtracted, by_own = self._transposed(term.morph, term.morph_inputs, self._follow, adjoint)
        by_morph = (by_morph - subtracted).astype(float)
        return lambda change: float(
            np.vdot(by_morph, change.morph) + by_activations @ change.activations - by_own @ change.own
        )

    def _transposed(self, at: Floats, inputs: Packed, shares: Floats, adjoint: Floats) -> tuple[Floats, Floats]:
        """The derivatives of adjoint . gradient by the displacement and by the activations, (M,)."""
        elements, zeros = self._elements, 0 * shares
        still = elements.pack(zeros, zeros)
        by_displacement = elements.differential(_energy, at, inputs, adjoint, still)[0]
        # The energy is linear in the activation, and adjoint . gradient is its derivative along the adjoint.
        slack, active = (
            elements.unpack(elements.differential(_energy, at, elements.pack(zeros + on, shares), adjoint, still)[1])[0]
            for on in (0, 1)
        )
        return by_displacement, np.bincount(self._muscles, active - slack, len(self.body.strengths))


def _energy(
    corners: Floats, direction: Floats, gradients: Floats, weight: Number, activation: Number, share: Number
) -> tuple[Any, ...]:
    fibre = direction + gradients @ corners
    stretch = np.sqrt(fibre @ fibre + 1e-12)
    energy, tension = np.array(active_fibre(stretch)) * activation + passive_fibre(stretch)
    return np.outer(gradients, fibre * (weight * share * tension / stretch)), weight * share * energy
