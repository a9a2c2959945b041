"""The patch's vertices as a function of the controls, under either model."""

import numpy as np

from ...arrays import Floats, Ints
from ...derivatives.models import FaceModel, PosedFace
from ..puppet import Puppet


class Posing:
    """Keeps its last Jacobian, from one step and one frame to the next, until the controls have moved on."""

    def __init__(self, model: FaceModel, vertices: Ints | slice, reuse: float) -> None:
        """vertices: the patch's, among the model's. reuse: how far a control may move, in spans."""
        self._model, self._vertices, self._reuse = model, vertices, reuse
        self._known: tuple[Floats, Floats] | None = None

    def at(self, puppet: Puppet, values: Floats) -> PosedFace:
        return self._model.at(puppet.pose(values))

    def positions(self, posed: PosedFace) -> Floats:
        return posed.positions[self._vertices]

    def jacobian(self, puppet: Puppet, values: Floats, posed: PosedFace) -> Floats:
        """By a span of each control, (3 P, C)."""
        amounts = puppet.controls.amounts(values)
        if self._known is None or np.abs(amounts - self._known[0]).max() > self._reuse:
            jacobian = posed.jacobian(puppet.slopes(values))[:, self._vertices]
            self._known = amounts, np.ascontiguousarray(jacobian.reshape(len(values), -1).T, float)
        return self._known[1]
