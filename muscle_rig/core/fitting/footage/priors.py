"""What is expected of a frame before it is looked at."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from .estimate import Linearised, State, squares

_SPARSITY = 3.0  # the cost of each control, for a whole span
_ROUNDING = 0.02  # of a span: the width of the corner at rest, for a control that goes both ways


@dataclass(frozen=True)
class Near:
    """The controls and the head stay near these."""

    amounts: Floats  # (C,)
    head: Floats  # (4, 4)
    amount_spread: float
    head_spreads: Floats  # (6,), in `HEAD_SPANS`

    def linearised(self, state: State) -> Linearised:
        stiffness = 1 / np.r_[np.full(len(self.amounts), self.amount_spread), self.head_spreads]

        def residuals(other: State) -> Floats:
            return stiffness * np.r_[other.amounts - self.amounts, -other.view.step_to(self.head)]

        return squares(residuals, state, np.diag(stiffness))


class Few:
    """An animator uses few controls, and does not play one against another."""

    def linearised(self, state: State) -> Linearised:
        one_way = (state.skin.lowest == 0) | (state.skin.highest == 0)
        derivatives = _SPARSITY * one_way * np.where(state.skin.lowest == 0, 1, -1)
        curvatures = _SPARSITY * ~one_way / np.hypot(state.amounts, _ROUNDING)
        return Linearised(
            np.r_[derivatives + curvatures * state.amounts, np.zeros(6)],
            np.diag(np.r_[curvatures, np.zeros(6)]),
            lambda other: float(other.amounts @ (derivatives + curvatures * other.amounts / 2)),
        )


@dataclass(frozen=True)
class FewChanges:
    """Controls stay exactly at these, unless there is more than a little to gain."""

    amounts: Floats  # (C,)
    cost: float  # of changing one by a whole span

    def linearised(self, state: State) -> Linearised:
        curvatures = self.cost / np.hypot(state.amounts - self.amounts, _ROUNDING)
        roots = np.sqrt(np.r_[curvatures, np.zeros(6)])
        return squares(lambda other: roots * np.r_[other.amounts - self.amounts, np.zeros(6)], state, np.diag(roots))
