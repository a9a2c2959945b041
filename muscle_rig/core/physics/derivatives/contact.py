"""The derivatives of contact by the pose. It goes through searches, so a difference is the plainest way."""

import numpy as np

from ...arrays import Floats, Ints
from ..contact.model import Contact
from ..drive import Drive
from ..terms import total_gradient

_STEP = 1e-5  # mm, about
_REACH = 25.0  # mm: how far from a contact the skin's motion can still change it
_GIVEN = "given"  # as one more kind of contact


class ContactDerivatives:
    def __init__(self, contact: Contact, at: Drive, u: Floats, vertices: Floats, moved: Ints) -> None:
        """vertices: of the plain keys in this pose, (V, 3). moved: those that a correction moves, (R,)."""
        self._contact, self._at, self._u, self._count = contact, at, u, len(moved)
        posed, given = contact.posed(at), np.zeros((len(moved), 3))
        self.by_nodes = posed.jacobian(u)
        posed.penalty(u)
        posed.add_given(given)
        places = posed.touching() | ({_GIVEN: vertices[moved[given.any(axis=1)]]} if given.any() else {})
        self._near = {
            name: np.flatnonzero(((vertices > own.min(axis=0) - _REACH) & (vertices < own.max(axis=0) + _REACH)).all(1))
            for name, own in places.items()
        }
        self._unmoved: dict[frozenset[str], tuple[Floats, Floats]] = {}

    def along(self, change: Drive, motion: Floats) -> tuple[Floats, Floats]:
        """Those of its gradient at a fixed u, (N, 3), and of how the lining gives way, (R, 3).

        motion: of the plain keys' vertices, (V, 3), for that change of the pose.
        """
        speeds = np.sqrt(np.einsum("vi,vi->v", motion, motion))
        kinds = frozenset(name for name, near in self._near.items() if speeds[near].any())
        if not kinds:
            return np.zeros_like(self._u), np.zeros((self._count, 3))
        if kinds not in self._unmoved:
            self._unmoved[kinds] = self._measured(self._at, kinds)
        step = _STEP / max(float(speeds.max()), 1e-3)
        gradient, given = self._measured(self._at.stepped(change, step), kinds)
        return (gradient - self._unmoved[kinds][0]) / step, (given - self._unmoved[kinds][1]) / step

    def _measured(self, at: Drive, kinds: frozenset[str]) -> tuple[Floats, Floats]:
        posed, given = self._contact.posed(at, kinds), np.zeros((self._count, 3))
        posed.add_given(given)
        return total_gradient([posed.penalty(self._u)] if kinds - {_GIVEN} else [], self._u), given
