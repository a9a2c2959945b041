"""An energy summed over elements, less the force that following the sculpt takes away."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...compiled.elements import Elements, Formula, Packed
from ..hessian import Hessian


@dataclass(frozen=True)
class Elastic:
    elements: Elements
    formula: Formula  # gives an element's gradient and energy
    inputs: Packed
    morph: Floats  # (N, 3): X_morphed - X_rest
    subtracted: Floats | None  # (N, 3)
    morph_inputs: Packed  # from which that was found

    def energy(self, u: Floats) -> float:
        energies = self.elements.evaluate(self.formula, self.morph + u, self.inputs)[1]
        work = 0.0 if self.subtracted is None else np.sum(self.subtracted * u, dtype=float)
        return float(energies.blocks.sum(dtype=float) - work)

    def add_gradient(self, u: Floats, gradient: Floats) -> None:
        self.elements.add_vectors(self.formula, u, self.inputs, gradient, self.morph)
        if self.subtracted is not None:
            gradient -= self.subtracted

    def add_hessian(self, u: Floats, hessian: Hessian) -> None:
        slots = hessian.element_slots(self.elements.corners)
        self.elements.add_jacobians(self.formula, self.morph + u, self.inputs, slots, hessian.sums)

    def gradient_derivative(self, u: Floats, morph: Floats, subtracted: Floats, inputs: Packed) -> Floats:
        """The derivative of the gradient at a fixed u, from those of the morph, the subtracted force and the inputs."""
        return self.elements.differential(self.formula, self.morph + u, self.inputs, morph, inputs)[0] - subtracted
