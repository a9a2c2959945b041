"""The derivative of contact's forces by the pose. It goes through searches, so a difference is the plainest way."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...face.pose import Pose
from ..contact.model import Contact
from ..model import Model
from ..terms import total_gradient

_STEP = 1e-5  # mm, about
_REACH = 25.0  # mm: how far from a contact the skin's motion can still change it


class ContactDerivatives:
    def __init__(self, contact: Contact, model: Model, pose: Pose, u: Floats, vertices: Floats) -> None:
        """vertices: of the plain keys in this pose, (V, 3)."""
        self._contact, self._model, self._pose, self._u = contact, model, pose, u
        posed = contact.posed(model.drive(pose))
        posed.penalty(u)
        self._near = {
            name: ((vertices > points.min(axis=0) - _REACH) & (vertices < points.max(axis=0) + _REACH)).all(axis=1)
            for name, points in posed.touching().items()
        }
        self._gradients: dict[frozenset[str], Floats] = {}

    def along(self, weights: Floats, bones: Floats, motion: Floats) -> Floats:
        """(N, 3), for a change of the pose that moves the plain keys' vertices by `motion`, (V, 3)."""
        speeds = np.sqrt(np.einsum("vi,vi->v", motion, motion))
        kinds = frozenset(name for name, near in self._near.items() if speeds[near].any())
        if not kinds:
            return np.zeros_like(self._u)
        if kinds not in self._gradients:
            self._gradients[kinds] = self._gradient(self._pose, kinds)
        step = _STEP / max(speeds.max(), 1e-3)
        near = replace(self._pose, weights=self._pose.weights + step * weights, bones=self._pose.bones + step * bones)
        return (self._gradient(near, kinds) - self._gradients[kinds]) / step

    def _gradient(self, pose: Pose, kinds: frozenset[str]) -> Floats:
        posed = self._contact.posed(self._model.drive(pose), kinds)
        return total_gradient([posed.penalty(self._u)], self._u)
