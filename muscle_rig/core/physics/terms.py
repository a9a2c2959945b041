"""What every part of the energy offers. Lengths are in mm and stresses in kPa; the unknown is u = X - X_morphed."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ..arrays import Floats
from .hessian import Hessian


class Term(Protocol):
    """One part of the energy, in one pose. u: (N, 3)."""

    def energy(self, u: Floats) -> float: ...

    def add_gradient(self, u: Floats, gradient: Floats) -> None: ...

    def add_hessian(self, u: Floats, hessian: Hessian) -> None: ...


def total_gradient(terms: Sequence[Term], u: Floats) -> Floats:
    gradient = np.zeros_like(u)
    for term in terms:
        term.add_gradient(u, gradient)
    return gradient
