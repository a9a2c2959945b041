"""What L-BFGS knows of the Hessian: the last few steps s, and the changes y of the gradient over them.

The two-loop recursion (Nocedal and Wright, algorithm 7.4) runs on inner products, as in the compact form of Byrd,
Nocedal and Schnabel. With H the preconditioner, only s and H y are kept, and each is read twice an iteration.
"""

import numpy as np
from numba import njit

from ...arrays import Floats, Ints

_KEPT = 5
_FIRST_SCALE = 0.015  # a longer first step stirs up the stiffest modes, which then take iterations to calm
_LONGEST_STEP = 2.0  # mm
_LEAST_CURVATURE = 1e-3  # of the slope at a step's start
_CHUNK = 2048  # numbers that stay in the nearest cache


class Memories:
    def __init__(self, node_count: int) -> None:
        self._vectors = np.zeros((_KEPT + 1, 2, 3 * node_count), np.float32)  # s and H y, in slots
        self._with_gradient = np.zeros((_KEPT + 1, 2))  # their products with the gradient
        self._with_changes = np.zeros((_KEPT + 1, _KEPT + 1, 2))  # [j, i]: those of slot i with the later y of slot j
        self.clear()

    @property
    def is_empty(self) -> bool:
        return not self._recent

    def clear(self) -> None:
        self._recent: list[int] = []  # slots, the latest first
        self._free, self._scale = 0, _FIRST_SCALE

    def stand_at(self, gradient: Floats, smoothed: Floats) -> None:
        """smoothed: the gradient, preconditioned."""
        self.gradient, self._smoothed = gradient, smoothed
        _project(self._vectors, np.array(self._recent, np.int64), gradient, self._with_gradient)

    def step(self) -> tuple[Floats, float]:
        """The next one, (N, 3), which may be shortened in place; and the energy's slope along it."""
        recent, step = np.array(self._recent, np.int64), self._vectors[self._free, 0]
        shares = _shares(self._with_gradient, self._with_changes, recent, self._scale)
        _combine(self._vectors, recent, shares, -self._scale, self._smoothed, step)
        step = step.reshape(-1, 3)
        return step, dot(step, self.gradient)

    def remember(self, gradient: Floats, smoothed: Floats) -> None:
        """The gradient at the end of that step."""
        slot, known = self._free, self._recent
        np.subtract(smoothed.ravel(), self._smoothed.ravel(), out=self._vectors[slot, 1])
        _project(self._vectors, np.array([slot]), self.gradient, self._with_gradient)
        before, self._recent = self._with_gradient.copy(), [slot, *known]
        self.stand_at(gradient, smoothed)
        self._with_changes[slot] = self._with_gradient - before
        curvature, stiffness = self._with_changes[slot, slot].tolist()
        if curvature > -_LEAST_CURVATURE * before[slot, 0] and stiffness > 0:
            self._recent, self._scale = self._recent[:_KEPT], curvature / stiffness
            self._free = (slot + 1) % (_KEPT + 1)
        else:
            self._recent = known


@njit(cache=True, fastmath={"reassoc", "contract"})
def dot(first: Floats, second: Floats) -> float:
    """BLAS would wake threads that fight Numba's."""
    a, b, total = first.ravel(), second.ravel(), np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@njit(cache=True, fastmath={"reassoc", "contract"})
def _project(vectors: Floats, slots: Ints, gradient: Floats, products: Floats) -> None:
    flat = gradient.ravel()
    for slot in slots:
        step, change = vectors[slot, 0], vectors[slot, 1]
        with_step = with_change = np.float32(0)
        for i in range(len(flat)):
            with_step += step[i] * flat[i]
            with_change += change[i] * flat[i]
        products[slot, 0], products[slot, 1] = with_step, with_change


@njit(cache=True)
def _shares(with_gradient: Floats, with_changes: Floats, recent: Ints, scale: float) -> Floats:
    """How much of each s and H y the step holds."""
    alphas, shares = np.zeros(len(with_gradient)), np.zeros_like(with_gradient)
    for age, i in enumerate(recent):
        left = with_gradient[i, 0]
        for j in recent[:age]:
            left -= alphas[j] * with_changes[j, i, 0]
        alphas[i] = left / with_changes[i, i, 0]
        shares[i, 1] = scale * alphas[i]
    for age in range(len(recent) - 1, -1, -1):
        i = recent[age]
        with_step = -scale * with_gradient[i, 1]
        for other_age, j in enumerate(recent):
            if other_age > age:
                with_step += shares[j, 0] * with_changes[i, j, 0] + shares[j, 1] * with_changes[i, j, 1]
            else:
                with_step += shares[j, 1] * with_changes[j, i, 1]
        shares[i, 0] = -alphas[i] - with_step / with_changes[i, i, 0]
    return shares


@njit(cache=True, fastmath={"contract"})
def _combine(vectors: Floats, slots: Ints, shares: Floats, share: float, smoothed: Floats, step: Floats) -> None:
    too_long = 0
    for first in range(0, len(step), _CHUNK):
        part, own = step[first : first + _CHUNK], smoothed.ravel()[first : first + _CHUNK]
        for i in range(len(part)):
            part[i] = np.float32(share) * own[i]
        for slot in slots:
            one, other = vectors[slot, 0, first : first + _CHUNK], vectors[slot, 1, first : first + _CHUNK]
            of_one, of_other = np.float32(shares[slot, 0]), np.float32(shares[slot, 1])
            for i in range(len(part)):
                part[i] += of_one * one[i] + of_other * other[i]
        for i in range(len(part)):
            too_long += abs(part[i]) > np.float32(_LONGEST_STEP)
    if too_long:
        longest = np.float32(0)
        for i in range(len(step)):
            longest = max(longest, abs(step[i]))
        for i in range(len(step)):
            step[i] *= np.float32(_LONGEST_STEP) / longest
