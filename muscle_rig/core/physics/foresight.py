"""A guess at the next equilibrium, from how the last few followed what drives the flesh."""

from collections import deque

import numpy as np

from ..arrays import Floats

_KEPT = 16  # changes; more do not help
_UNSEEN = 0.03  # mm rms: a change of the causes that is this small says little of its effect
_DISTRUST = 0.02  # of each change, since the flesh is not linear


class Foresight:
    """The coming change of the causes is fitted as a mix of the last ones, and the flesh moves by that mix too."""

    def __init__(self) -> None:
        self._causes, self._effects = deque[Floats](maxlen=_KEPT), deque[Floats](maxlen=_KEPT)

    def learn(self, cause: Floats, effect: Floats) -> None:
        """The changes from one equilibrium to the next. cause: (C,), whose length is in mm. effect: of u."""
        if np.linalg.norm(cause) > _UNSEEN / 10:
            self._causes.append(cause)
            self._effects.append(effect)

    def moved(self, u: Floats, cause: Floats) -> Floats:
        if not self._causes:
            return u
        known = np.array(self._causes)
        products = known @ known.T
        shares = np.linalg.solve(products + np.diag(_UNSEEN**2 + _DISTRUST * products.diagonal()), known @ cause)
        return sum((share * effect for share, effect in zip(shares.tolist(), self._effects)), u)
