"""The fast solver: L-BFGS on a prefactored Laplacian, in single precision."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .preconditioner import Preconditioner
from .terms import Term

_MEMORY = 6
_LONGEST_STEP = 2.0  # mm


class Lbfgs:
    def __init__(self, precondition: Preconditioner) -> None:
        self._precondition = precondition
        self.history = []
        self.scale = 0.2
        self.count = 0

    def gradient(self, terms, u):
        self.count += 1
        gradient = np.zeros_like(u)
        for term in terms:
            term.add_gradient(u, gradient)
        return gradient

    def iterate(self, terms: Sequence[Term], u: Floats, count: int) -> Floats:
        g = self.gradient(terms, u)
        z = self._precondition(g)
        for _ in range(count):
            q, r, alphas = g.copy(), z.copy(), []
            for s, y, w, rho in reversed(self.history):
                a = rho * np.vdot(s, q)
                q -= a * y
                r -= a * w
                alphas.append(a)
            r *= self.scale
            for (s, y, w, rho), a in zip(self.history, reversed(alphas)):
                r += (a - rho * np.vdot(y, r)) * s
            slope = -np.vdot(r, g)
            if not slope < 0:
                self.history.clear()
                if not g.any():
                    break
                continue
            t = min(1, _LONGEST_STEP / np.abs(r).max())
            for _ in range(8):
                s = np.float32(-t) * r
                g1 = self.gradient(terms, u + s)
                end = -np.vdot(r, g1)
                if end < -0.9 * slope:
                    break
                t *= max(0.1, slope / (slope - end))
            z1 = self._precondition(g1)
            y, w = g1 - g, z1 - z
            sy = np.vdot(s, y)
            if sy > 1e-3 * -slope * t:
                self.history = self.history[1 - _MEMORY :] + [(s, y, w, 1 / sy)]
                self.scale = sy / np.vdot(y, w)
            u, g, z = u + s, g1, z1
        return u
