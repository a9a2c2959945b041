"""The fast solver: L-BFGS on a prefactored Laplacian, in single precision."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from ...arrays import Floats, Ints, Sparse
from ..terms import Term, total_gradient
from .preconditioner import Preconditioner

_MEMORY = 5
_ITERATIONS = 10  # in one advance
_LONGEST_STEP = 2.0  # mm
_FIRST_SCALE = 0.1


class Lbfgs:
    """It never asks for the energy, which single precision cannot resolve near the equilibrium."""

    dtype = np.float32
    settled = 0.35  # the share of the tolerance that the last advance may move the skin
    most_advances = 80

    def __init__(self, stiffness: Sparse) -> None:
        """stiffness: (N, N), roughly the Hessian along any one axis."""
        self._precondition = Preconditioner(stiffness)
        # Each memory is a step, the change of the gradient over it, and that change preconditioned.
        self._memories = np.zeros((_MEMORY + 1, 3, 3 * stiffness.shape[0]), self.dtype)
        self._curvatures = np.zeros(_MEMORY + 1)
        self.iterations = 0
        self.restart()

    def restart(self) -> None:
        self._recent: list[int] = []  # slots of the memories, the latest first
        self._scale = _FIRST_SCALE

    def advance(self, terms: Sequence[Term], u: Floats) -> tuple[Floats, bool]:
        """A few iterations, and whether their length says how far the equilibrium is."""
        gradient = total_gradient(terms, u)
        smoothed = self._precondition(gradient)
        for _ in range(_ITERATIONS):
            recent = np.array(self._recent, np.int64)
            step, slope = _step(self._memories, self._curvatures, recent, self._scale, gradient, smoothed)
            if not slope < 0:
                if not self._recent:
                    return u, bool(slope == 0)
                self.restart()
                continue
            step, next_gradient = self._shortened(terms, u, step, slope)
            next_smoothed = self._precondition(next_gradient)
            self._remember(step, gradient, next_gradient, smoothed, next_smoothed)
            u, gradient, smoothed = u + step, next_gradient, next_smoothed
        return u, True

    def _shortened(self, terms: Sequence[Term], u: Floats, step: Floats, slope: float) -> tuple[Floats, Floats]:
        """The step, cut until the energy does not climb at its end as steeply as it fell; and the gradient there."""
        for _ in range(8):
            self.iterations += 1
            gradient = total_gradient(terms, u + step)
            end_slope = _dot(step, gradient)
            if end_slope < -0.9 * slope:
                return step, gradient
            share = max(0.1, slope / (slope - end_slope))
            step, slope = step * self.dtype(share), slope * share
        return step, total_gradient(terms, u + step)

    def _remember(
        self, step: Floats, before: Floats, after: Floats, smooth_before: Floats, smooth_after: Floats
    ) -> None:
        slot = min(set(range(_MEMORY + 1)) - set(self._recent))
        memory = self._memories[slot].reshape(3, *step.shape)
        memory[0] = step
        np.subtract(after, before, out=memory[1])
        np.subtract(smooth_after, smooth_before, out=memory[2])
        curvature, stiffness = _dot(step, memory[1]), _dot(memory[1], memory[2])
        if curvature > -1e-3 * _dot(step, before) and stiffness > 0:
            self._recent = [slot, *self._recent][:_MEMORY]
            self._curvatures[slot], self._scale = curvature, curvature / stiffness


@njit(cache=True, fastmath={"reassoc", "contract"})
def _dot(first: Floats, second: Floats) -> float:
    """BLAS would wake threads that fight Numba's."""
    a, b, total = first.ravel(), second.ravel(), np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@njit(cache=True, fastmath={"contract"})
def _add(target: Floats, factor: float, source: Floats) -> None:
    single = np.float32(factor)
    for i in range(len(target)):
        target[i] += single * source[i]


@njit(cache=True)
def _step(
    memories: Floats, curvatures: Floats, recent: Ints, scale: float, gradient: Floats, smoothed: Floats
) -> tuple[Floats, float]:
    """The two-loop recursion (Nocedal and Wright, algorithm 7.4). Returns the step and the energy's slope along it."""
    remainder, step, shares = gradient.ravel().copy(), smoothed.ravel() * np.float32(-scale), np.zeros(len(memories))
    for slot in recent:
        shares[slot] = _dot(memories[slot, 0], remainder) / curvatures[slot]
        _add(remainder, -shares[slot], memories[slot, 1])
        _add(step, scale * shares[slot], memories[slot, 2])
    for slot in recent[::-1]:
        _add(step, -shares[slot] - _dot(memories[slot, 1], step) / curvatures[slot], memories[slot, 0])
    too_long = 0
    for i in range(len(step)):
        too_long += abs(step[i]) > np.float32(_LONGEST_STEP)
    if too_long:
        step *= np.float32(_LONGEST_STEP) / np.abs(step).max()
    return step.reshape(gradient.shape), _dot(step, gradient)
