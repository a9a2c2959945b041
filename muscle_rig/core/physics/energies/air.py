"""The pressure of air in the mouth, which escapes as the lips part.

It is put on the outside of the cheeks, which comes to the same for a thin wall, and needs no mouth bag.
"""

from dataclasses import dataclass

import numpy as np

from ...anatomy.lip_line import APART, STATIONS
from ...arrays import Floats
from ...face.pose import Pose
from ...geometry.ramps import smoothstep
from ..drive import Drive
from ..moduli import firmness
from .energy import Energy
from .load import Load

_PRESSURE = 0.6  # kPa, at 1
_PURSING = 25.0  # mm^2: at each station, the lips are pressed together as if by the air on so much skin
_DRAWING_IN = 2.5  # times that, at the corners
_LEAKING = 15.0, 1.5  # mm of mean gap between the lips: from where all air escapes, to where none does
_STEP = 1e-5


@dataclass(frozen=True)
class _Term(Load):
    pose: Pose


class Air(Energy[_Term]):
    def posed(self, at: Drive) -> _Term:
        force = self._force(at.pose.air, self._held(at.pose)).astype(self.body.dtype) if at.pose.air else None
        return _Term(force, at.pose)

    def gradient_derivative(self, term: _Term, u: Floats, change: Drive) -> Floats:
        if not (pose := term.pose).air:
            return np.zeros_like(u)
        ahead, behind = (self._held(pose.stepped(change.pose, step)) for step in (_STEP, -_STEP))
        return -self._force(pose.air, (ahead - behind) / (2 * _STEP))

    def _held(self, pose: Pose) -> float:
        """The share of the air that the lips keep in."""
        gaps = self.body.lips.gaps(pose)
        return float(smoothstep(np.mean(gaps.clip(0) * (gaps < APART)), *_LEAKING))

    def _force(self, air: float, held: float) -> Floats:
        layers = self.body.layers
        # Slack cheeks are full at a lower pressure.
        pressure = _PRESSURE * air * held * firmness(self.body.settings)
        force = (pressure * layers.areas * layers.mouth_wall)[:, None] * layers.normals
        pairs, pursing = self.body.lips.closest_pairs, _PURSING * np.sign(air) * pressure
        force[:, 2] = -pursing * pairs.sum(axis=0)
        if air > 0:  # or the cheeks would draw the mouth wide
            force[:, 0] -= _DRAWING_IN * pursing * (STATIONS**3 @ abs(pairs))
        return force
