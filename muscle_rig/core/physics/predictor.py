"""Where to start a solve: the blend of recent equilibria whose morphs, so blended, come nearest to the new one."""

from collections import deque

import numpy as np

from ..arrays import Floats

_MEMORY = 12
_SAMPLES = 1500  # of the morph's numbers are compared
_RIDGE = 0.01  # mm rms: poses that differ by less tell nothing apart from the solver's own error
_NEAR = 0.7  # mm rms: from a pose further off than this, the flesh might settle on another side of a contact


class Predictor:
    def __init__(self) -> None:
        self._solved: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)

    def remember(self, morph: Floats, u: Floats) -> None:
        self._solved.append((_sampled(morph), u))

    def forget(self) -> None:
        self._solved.clear()

    def start(self, morph: Floats) -> Floats:
        """A u, (N, 3). The neutral starts from nothing, so that it stays exact."""
        if not self._solved or not morph.any():
            return np.zeros_like(morph)
        *earlier, (last_morph, last_u) = self._solved
        change = _sampled(morph) - last_morph
        if np.sqrt(np.mean(change**2)) > _NEAR:
            return np.zeros_like(morph)
        basis = np.array([own - last_morph for own, _ in earlier]).reshape(-1, len(change))
        damping = _RIDGE**2 * len(change) + 0.02 * np.sum(basis**2, axis=1) ** 2 / (change @ change + 1e-12) * 0.01
        shares = np.linalg.solve(basis @ basis.T + np.diag(damping), basis @ change).astype(morph.dtype)
        return sum((share * u for share, (_, u) in zip(shares, earlier)), (1 - shares.sum()) * last_u)


def _sampled(morph: Floats) -> Floats:
    return morph[:: 3 * len(morph) // _SAMPLES + 1].ravel().astype(float)
