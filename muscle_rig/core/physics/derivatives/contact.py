"""The derivatives of contact by the pose. It goes through searches, so a difference is the plainest way."""

import numpy as np

from ...arrays import Floats
from ...face.pose import Pose
from ..contact.model import Contact
from ..drive import Drive
from ..terms import total_gradient

_STEP = 1e-5  # mm, about
_KEY, _LEVER = 10.0, 100.0  # mm: about how far a key moves the skin, and a bone's turn of one radian


class ContactDerivatives:
    def __init__(self, contact: Contact, at: Drive, u: Floats, moved_count: int) -> None:
        """contact: narrowed to this pose. moved_count: R, of the vertices that a correction moves."""
        self._contact, self._at, self._u, self._count = contact, at, u, moved_count
        self.by_nodes, self._unmoved = contact.posed(at).jacobian(u), self._measured(at)

    def along(self, change: Drive) -> tuple[Floats, Floats]:
        """Those of its gradient at a fixed u, (N, 3), and of how the lining gives way, (R, 3)."""
        step = _STEP / _size(change.pose)
        gradient, given = self._measured(self._at.stepped(change, step))
        return (gradient - self._unmoved[0]) / step, (given - self._unmoved[1]) / step

    def _measured(self, at: Drive) -> tuple[Floats, Floats]:
        posed, given = self._contact.posed(at), np.zeros((self._count, 3))
        posed.add_given(given)
        return total_gradient([posed.penalty(self._u)], self._u), given


def _size(change: Pose) -> float:
    """Roughly how far it moves the skin, mm."""
    by_bones = np.abs(change.bones * (_LEVER, _LEVER, _LEVER, 1)).max(initial=0)
    return float(max(_KEY * np.abs(change.weights).max(initial=0), by_bones, 1e-9))
