"""Kingma and Ba's gradient descent, whose steps shrink to nothing over the second half of the way."""

import numpy as np

from ..arrays import Floats


class Adam:
    def __init__(self, unknowns: Floats, rate: float, steps: int) -> None:
        """It changes `unknowns` in place."""
        self._unknowns, self._rate, self._steps, self._done = unknowns, rate, steps, 0
        self._momentum, self._power = np.zeros_like(unknowns), np.zeros_like(unknowns)

    def step(self, gradient: Floats) -> None:
        self._momentum += 0.1 * (gradient - self._momentum)
        self._power += 0.02 * (gradient**2 - self._power)
        rate = self._rate * min(1, 2 * (1 - self._done / self._steps))
        self._done += 1
        self._unknowns -= rate * self._momentum / (np.sqrt(self._power / (1 - 0.98**self._done)) + 1e-12)
