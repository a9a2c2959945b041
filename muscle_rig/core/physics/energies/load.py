"""The energy of a force that depends on the pose, but not on where the flesh goes."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..hessian import Hessian


@dataclass(frozen=True)
class Load:
    force: Floats | None  # (N, 3); None costs the solver nothing

    def energy(self, u: Floats) -> float:
        return 0.0 if self.force is None else -float(np.sum(self.force * u, dtype=float))

    def add_gradient(self, u: Floats, gradient: Floats) -> None:
        if self.force is not None:
            gradient -= self.force

    def add_hessian(self, u: Floats, hessian: Hessian) -> None:
        """It has none."""
