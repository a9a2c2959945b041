"""One frame's unknowns, the controls and the head, under the terms that judge them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ...arrays import Floats
from ..dogleg import Quadratic, dogleg
from .view import View, head_derivatives


@dataclass(frozen=True)
class LinearSkin:
    """The patch near one pose. Controls are given as amounts: their distance from rest, in spans."""

    amounts: Floats  # (C,)
    positions: Floats  # (N, 3)
    derivatives: Floats  # (N, 3, C), float32
    linearised_at: Floats  # (N, 3): the positions at which the derivatives were taken
    lowest: Floats  # (C,)
    highest: Floats
    is_exact: bool = False  # the derivatives are the model's own, not those of its plain keys
    converged: bool = True  # the solve for the derivatives

    @staticmethod
    def rigid(positions: Floats) -> "LinearSkin":
        none = np.zeros(0)
        return LinearSkin(none, positions, np.zeros((*positions.shape, 0), np.float32), positions, none, none)


@dataclass(frozen=True)
class State:
    skin: LinearSkin
    amounts: Floats
    view: View

    @cached_property
    def positions(self) -> Floats:
        skin, change = self.skin, (self.amounts - self.skin.amounts).astype(np.float32)
        return skin.positions + (skin.derivatives.reshape(skin.positions.size, len(change)) @ change).reshape(-1, 3)

    @cached_property
    def derivatives(self) -> Floats:
        """By the controls, then by the head, (N, 3, C + 6)."""
        return np.concatenate([self.skin.derivatives, head_derivatives(self.positions)], axis=2)


class Linearised(NamedTuple):
    gradient: Floats  # (C + 6,)
    hessian: Floats
    cost: Callable[[State], float]  # of any state, under the matches and weights of this one


class Term(Protocol):
    def linearised(self, state: State) -> Linearised: ...


def refined(state: State, terms: Sequence[Term], head_is_free: bool, most_steps: int) -> State:
    best = _Estimate(state, terms, head_is_free)
    for better in dogleg(best, most_steps, least_gain=2e-3, least_step=2e-3):
        best = better
    return best.state


def squares(residuals: Callable[[State], Floats], state: State, jacobian: Floats) -> Linearised:
    """Half the sum of squares of residuals, (R,), whose Jacobian is (R, C + 6)."""
    return Linearised(
        (residuals(state) @ jacobian).astype(float),
        (jacobian.T @ jacobian).astype(float),
        lambda other: float(np.square(residuals(other), dtype=float).sum()) / 2,
    )


@dataclass(frozen=True)
class _Estimate:
    state: State
    terms: Sequence[Term]
    head_is_free: bool

    @cached_property
    def _parts(self) -> list[Linearised]:
        return [term.linearised(self.state) for term in self.terms]

    def quadratic(self) -> Quadratic:
        state, room = self.state, np.full(6, np.inf if self.head_is_free else 0)
        hessian = np.sum([part.hessian for part in self._parts], axis=0)
        return Quadratic(
            sum(part.cost(state) for part in self._parts),
            np.sum([part.gradient for part in self._parts], axis=0),
            hessian + np.diag(1e-5 * hessian.diagonal()),  # it was summed in single precision
            np.r_[state.skin.lowest - state.amounts, -room].clip(max=0),
            np.r_[state.skin.highest - state.amounts, room].clip(min=0),
        )

    def moved(self, step: Floats) -> tuple["_Estimate", float]:
        state = State(self.state.skin, self.state.amounts + step[:-6], self.state.view.moved(step[-6:]))
        return replace(self, state=state), sum(part.cost(state) for part in self._parts)
