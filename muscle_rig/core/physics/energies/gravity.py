"""The flesh's weight. The sculpt already hangs as an upright face does, so only the change from that is a load."""

import numpy as np

from ..drive import Drive
from ..moduli import WEIGHT
from .energy import Unposed
from .load import Load


class Gravity(Unposed[Load]):
    def posed(self, at: Drive) -> Load:
        if at.pose.gravity is None:
            return Load(None)
        return Load(np.outer(WEIGHT * self.body.node_volumes, at.pose.gravity).astype(self.body.dtype))
