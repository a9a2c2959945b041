"""Getting past the false minima of a match by surface: a jaw or a lid in the wrong state, and a stranger's features."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ...arrays import Bools
from ...face.feature_points import FeaturePoints
from ...progress import Steps
from .estimate import PLACEMENT, Estimate
from .identity import identity_modes, unlikeness
from .patch import Patch

_TOLERANCES = (8.0, 3.0, 1.0)  # mm: the loss starts lenient, so that a wide open jaw is not taken for a spike
_JAW_DROP, _LID_DROP = 15.0, 10.0  # mm
_CLEARLY = 1e-4  # mm^2 of misfit, that the other state of a lid must gain
_STRANGER = 0.12  # mm of unlikeness. The flesh alone leaves about half of that, and so does noise of 0.3 mm
_PENALTY = 0.04  # per mm^2 of unlikeness
_MODE_COST = 4e-4


class Descent(Protocol):
    def __call__(self, start: Estimate, is_shown: bool = True) -> Steps[Estimate]: ...


@dataclass(frozen=True)
class Search:
    patch: Patch
    features: FeaturePoints
    descend: Descent

    def from_rest(self, start: Estimate) -> Steps[Estimate]:
        estimate = yield from self._with_jaw_tried(start)
        if (unlike := unlikeness(estimate.matches, estimate.positions, estimate.placement)) > _STRANGER:
            modes = identity_modes(self.patch)
            start = start.under(modes=modes, penalty=_PENALTY * unlike**2, mode_cost=_MODE_COST)
            estimate = yield from self._with_jaw_tried(replace(start, amounts=np.zeros(modes.shape[1])))
        return (yield from self._with_lids_tried(estimate))

    def from_near(self, start: Estimate) -> Steps[Estimate]:
        return (yield from self._with_lids_tried((yield from self._annealed(start))))

    def _annealed(self, estimate: Estimate, is_shown: bool = True) -> Steps[Estimate]:
        penalty = estimate.problem.penalty
        for tolerance in _TOLERANCES:
            # Until the matches are right, a penalty keeps keys from chasing the wrong ones.
            wary = np.maximum(penalty, 1e-3 * (tolerance - _TOLERANCES[-1]))
            estimate = yield from self.descend(estimate.under(tolerance=tolerance, penalty=wary), is_shown)
        return estimate

    def _with_jaw_tried(self, start: Estimate) -> Steps[Estimate]:
        """From the neutral, lips can stay shut over an open mouth. So try again with the jaw alone going first."""
        estimate = yield from self._annealed(start)
        is_opener, amount, _ = self._dropper(start, "chin", _JAW_DROP)
        opened = _with_amount(start, is_opener, amount).under(held=~is_opener, tolerance=_TOLERANCES[0])
        opened = yield from self.descend(opened, False)
        opened = yield from self._annealed(opened.under(held=start.problem.held), False)
        return min(estimate, opened, key=Estimate.misfit)

    def _with_lids_tried(self, estimate: Estimate) -> Steps[Estimate]:
        """A lid slides over the eye with hardly an error on the way, so descent alone neither shuts nor opens it."""
        for lid in ("lid_upper.R", "lid_upper.L"):
            is_closer, shut, drop = self._dropper(estimate, lid, _LID_DROP)
            if drop > _LID_DROP / 2:
                estimate = yield from self._with_lid_tried(estimate, is_closer, shut)
        return estimate

    def _with_lid_tried(self, estimate: Estimate, is_closer: Bools, shut: float) -> Steps[Estimate]:
        """shut: the amount at which the control shuts the lid."""
        problem = estimate.problem

        def closure(of: Estimate) -> float:
            return float(problem.control_map.controls.amounts(of.values) @ is_closer / shut)

        # Nobody's features look like a blink, so it pays no penalty.
        best = exempt = estimate.under(penalty=np.where(is_closer, 0, problem.penalty))
        for state in (0, 1):
            if abs(closure(estimate) - state) > 0.3:
                other = yield from self.descend(
                    _with_amount(exempt, is_closer, state * shut).under(held=is_closer), False
                )
                best = other if other.misfit() < best.misfit() - _CLEARLY else best
        if closure(best) > 0.5:
            return (yield from self.descend(best.under(held=problem.held)))
        return estimate if best is exempt else (yield from self.descend(replace(best, problem=problem)))

    def _dropper(self, estimate: Estimate, feature: str, drop: float) -> tuple[Bools, float, float]:
        """Which control best lowers a feature point by so many mm, (C,); at what amount; and how far it gets."""
        problem, controls = estimate.problem, estimate.problem.control_map.controls
        vertex = np.linalg.norm(self.patch.face.neutral - self.features[feature], axis=1).argmin()
        derivatives = -problem.posing.jacobian(problem.control_map, estimate.values, estimate.posed)[3 * vertex + 2]
        limits = controls.amounts(controls.minimum), controls.amounts(controls.maximum)
        amounts = np.clip(drop / np.where(derivatives, derivatives, np.inf), *limits)
        # Of those that can go so far, the one that does it soonest.
        chosen = (derivatives * amounts * np.abs(derivatives)).argmax()
        return np.arange(len(derivatives)) == chosen, amounts[chosen], derivatives[chosen] * amounts[chosen]


def _with_amount(estimate: Estimate, is_changed: Bools, amount: float) -> Estimate:
    change = is_changed * (amount - estimate.problem.control_map.controls.amounts(estimate.values))
    return estimate.moved(np.r_[change, np.zeros(PLACEMENT + len(estimate.amounts))])[0]
