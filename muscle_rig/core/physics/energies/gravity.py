"""The flesh's weight. The sculpt already hangs as an upright face does, so only the change from that is a load."""

import numpy as np

from ..drive import Drive
from ..moduli import WEIGHT, firmness, taut
from .energy import Unposed
from .load import Load

_TAUT = 4.0  # g, at 30


class Gravity(Unposed[Load]):
    def posed(self, at: Drive) -> Load:
        if at.pose.gravity is None:
            return Load(None)
        share = taut(float(np.linalg.norm(at.pose.gravity)), _TAUT * np.sqrt(firmness(self.body.settings)))
        along_axes = [WEIGHT * share * along * self.body.node_volumes for along in at.pose.gravity]
        return Load(np.stack(along_axes, axis=1, dtype=self.body.dtype))
