"""The cost of a pose and a placement, for the dogleg.

The unknowns are the controls in spans, the scan's turn, shift and growth, and the amounts of the identity modes.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Bools, Floats
from ...geometry.alignment import similarity, transformed
from ...physics.derivatives.models import PosedFace
from ..controls import ControlMap
from ..dogleg import Quadratic
from .matching import ByIndex, BySurface, Matches
from .patch import CENTRE
from .posing import Posing

PLACEMENT = 7  # unknowns
_SHIFT, _TURN = 20.0, 0.3  # a large step of the placement: mm, and radians or the logarithm of its scale
_RIDGE = 1e-6  # mm^2: the paper's lambda
_KINK = 0.02  # of a span: a control that goes both ways from rest has its penalty rounded off within this


@dataclass(frozen=True)
class Problem:
    control_map: ControlMap
    posing: Posing
    matcher: ByIndex | BySurface
    held: Bools  # (C,): controls that stay where they are
    keep_scale: bool
    modes: Floats  # (3 P, M): the warps that may still be added; mm at one standard deviation
    tolerance: float = np.inf  # mm: the scale of the Cauchy loss; residuals beyond it pull less and less
    penalty: float | Floats = 0.0  # mm^2 of mean squared error that a span of any control, or of each, must save
    mode_cost: float = 0.0  # mm^2: likewise for one standard deviation of a mode


@dataclass(frozen=True)
class Estimate:
    problem: Problem
    values: Floats  # (C,)
    placement: Floats  # (4, 4): from the scan's frame to the canonical
    warp: Floats  # (P, 3)
    amounts: Floats  # (M,): of the problem's modes, which `warp` includes
    posed: PosedFace

    @cached_property
    def positions(self) -> Floats:
        """Of the face itself, without the warp."""
        return self.problem.posing.positions(self.posed)

    @cached_property
    def matches(self) -> Matches:
        return self.problem.matcher.matches(self.positions + self.warp, self.placement)

    def under(self, **changes: object) -> "Estimate":
        """The same estimate of a changed problem."""
        return replace(self, problem=replace(self.problem, **changes))  # type: ignore[arg-type]

    def quadratic(self) -> Quadratic:
        problem, matches, controls = self.problem, self.matches, self.problem.control_map.controls
        residuals = matches.residuals(self.positions + self.warp, self.placement)
        arms, directions = transformed(self.placement, matches.targets) - CENTRE, matches.directions
        jacobian = np.column_stack(
            [
                matches.derivatives @ problem.posing.jacobian(problem.control_map, self.values, self.posed),
                -_TURN * np.cross(arms, directions),
                -_SHIFT * directions,
                -_TURN * np.einsum("ri,ri->r", arms, directions),
                matches.derivatives @ problem.modes,
            ]
        )
        roots = np.sqrt(matches.weights / (1 + (residuals / problem.tolerance) ** 2))
        jacobian *= roots[:, None]
        _, derivatives, curvatures = self._prior()
        room = [(limit - self.values) / controls.spans for limit in (controls.minimum, controls.maximum)]
        others = np.r_[np.full(6, np.inf), 0 if problem.keep_scale else np.inf, np.full(len(self.amounts), np.inf)]
        return Quadratic(
            self._cost(matches),
            (roots * residuals) @ jacobian + derivatives,
            jacobian.T @ jacobian + np.diag(curvatures),
            np.r_[np.where(problem.held, 0, room[0]), -others],
            np.r_[np.where(problem.held, 0, room[1]), others],
        )

    def moved(self, step: Floats) -> tuple["Estimate", float]:
        problem, controls = self.problem, self.problem.control_map.controls
        change, turn, shift, growth, amounts = np.split(step, len(self.values) + np.array([0, 3, 6, PLACEMENT]))
        values = np.clip(self.values + change * controls.spans, controls.minimum, controls.maximum)
        linear = Rotation.from_rotvec(_TURN * turn).as_matrix() * np.exp(_TURN * growth)
        moved = Estimate(
            problem,
            values,
            similarity(linear, CENTRE, CENTRE + _SHIFT * shift) @ self.placement,
            self.warp + (problem.modes @ amounts).reshape(-1, 3),
            self.amounts + amounts,
            problem.posing.at(problem.control_map, values) if change.any() else self.posed,
        )
        return moved, moved._cost(self.matches)

    def misfit(self) -> float:
        """The cost, with a point that has no match counting as an outlier, so that estimates can be compared."""
        return self._cost(self.matches) + (1 - self.matches.weights.sum()) * self.problem.tolerance**2

    def _cost(self, matches: Matches) -> float:
        losses, tolerance = matches.residuals(self.positions + self.warp, self.placement) ** 2, self.problem.tolerance
        if np.isfinite(tolerance):
            losses = tolerance**2 * np.log1p(losses / tolerance**2)
        return float(matches.weights @ losses) / 2 + self._prior()[0]

    def _prior(self) -> tuple[float, Floats, Floats]:
        """Its cost, and its first and second derivatives by each unknown."""
        problem, controls = self.problem, self.problem.control_map.controls
        amounts = controls.amounts(self.values)
        side = (controls.rest <= controls.minimum).astype(float) - (controls.rest >= controls.maximum)
        rounded = np.hypot(amounts, _KINK)
        cost = np.sum(problem.penalty * np.where(side, side * amounts, rounded - _KINK))
        cost += (_RIDGE * amounts @ amounts + problem.mode_cost * self.amounts @ self.amounts) / 2
        derivatives = problem.penalty * np.where(side, side, amounts / rounded) + _RIDGE * amounts
        curvatures = problem.penalty * np.where(side, 0, 1 / rounded) + _RIDGE
        return (
            float(cost),
            np.r_[derivatives, np.zeros(PLACEMENT), problem.mode_cost * self.amounts],
            np.r_[curvatures, np.full(PLACEMENT, _RIDGE), np.full(len(self.amounts), problem.mode_cost)],
        )
