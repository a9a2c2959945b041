"""Powell's dogleg within bounds.

SciPy's `least_squares` cannot pause, renew its matches between steps, or take an exact gradient with an old Jacobian.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear

from ..arrays import Floats

_MOST_REFUSALS = 4  # in a row


class Quadratic(NamedTuple):
    """The cost near an estimate, as a function of a step. Scale the N unknowns so that 1 is a large change in each."""

    cost: float
    gradient: Floats  # (N,)
    hessian: Floats  # (N, N), positive semidefinite
    lower: Floats  # (N,): bounds on the step, at most 0; may be infinite, or equal to the upper
    upper: Floats

    def gain(self, step: Floats) -> float:
        return -float(step @ (self.gradient + self.hessian @ step / 2))


class Estimate(Protocol):
    def quadratic(self) -> Quadratic:
        """Asked once, and only of accepted estimates. It may renew the matches and weights that define the cost."""

    def moved(self, step: Floats) -> tuple[Self, float]:
        """The estimate after a step, and its cost as this one's `quadratic` defined it. NaN refuses the step."""


Some = TypeVar("Some", bound=Estimate)


def dogleg(estimate: Some, most_steps: int, least_gain: float = 1e-3, least_step: float = 1e-4) -> Iterator[Some]:
    """Each better estimate in turn, until a step gains less than a share of the cost, or is shorter than the least."""
    radius = 1.0
    for _ in range(most_steps):
        quadratic = estimate.quadratic()
        newton = bounded_minimum(quadratic)
        for _ in range(_MOST_REFUSALS):
            step = _dogleg_step(quadratic, newton, radius)
            promised, length = quadratic.gain(step), float(np.linalg.norm(step))
            if promised <= 0 or length < least_step:
                return
            trial, cost = estimate.moved(step)
            kept = (quadratic.cost - cost) / promised
            radius = max(radius, 2 * length) if kept > 0.75 else radius if kept > 0.25 else length / 3
            if kept > 0:
                break
        else:
            return
        estimate = trial
        yield estimate
        if quadratic.gain(newton) < least_gain * quadratic.cost:
            return


def bounded_minimum(quadratic: Quadratic) -> Floats:
    """The step to the quadratic's least value within its bounds."""
    _, gradient, hessian, lower, upper = quadratic
    is_free = np.isinf(lower) & np.isinf(upper)
    free, bounded = np.flatnonzero(is_free), np.flatnonzero(~is_free & (lower < upper))
    # With the unbounded unknowns first, the factor's last block is the problem in the bounded ones alone.
    order, split = np.r_[free, bounded], len(free)
    ridge = 1e-12 * hessian.diagonal().max(initial=0) + 1e-30
    factor = cholesky(hessian[np.ix_(order, order)] + ridge * np.eye(len(order)))
    target = solve_triangular(factor, -gradient[order], trans="T")
    step = np.zeros_like(gradient)
    if len(bounded):
        bounds = lower[bounded], upper[bounded]
        step[bounded] = lsq_linear(factor[split:, split:], target[split:], bounds, "bvls", tol=1e-14).x.clip(*bounds)
    if split:
        step[free] = solve_triangular(factor[:split, :split], target[:split] - factor[:split, split:] @ step[bounded])
    return step


def _dogleg_step(quadratic: Quadratic, newton: Floats, radius: float) -> Floats:
    """Both ends of the leg are within the bounds, so all of it is."""
    if np.linalg.norm(newton) <= radius:
        return newton
    cauchy = _cauchy_point(quadratic)
    if np.linalg.norm(cauchy) >= radius:
        return cauchy * radius / np.linalg.norm(cauchy)
    leg = newton - cauchy
    a, b, c = leg @ leg, leg @ cauchy, cauchy @ cauchy - radius**2
    return cauchy + leg * (np.sqrt(b * b - a * c) - b) / a


def _cauchy_point(quadratic: Quadratic) -> Floats:
    """The least value down the gradient, short of the first bound that is not yet reached."""
    room = np.where(quadratic.gradient > 0, quadratic.lower, quadratic.upper)
    descent = np.where(room != 0, -quadratic.gradient, 0)
    moving = descent != 0
    best = descent @ descent / max(descent @ quadratic.hessian @ descent, 1e-300)
    return descent * (room[moving] / descent[moving]).min(initial=best)
