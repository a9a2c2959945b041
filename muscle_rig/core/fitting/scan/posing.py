"""The patch's vertices as a function of the controls, under either model."""

import numpy as np

from ...arrays import Floats, Ints
from ...physics.derivatives.models import FaceModel, PosedFace
from ..controls import ControlMap


class Posing:
    """Keeps its last Jacobian, from one step and one frame to the next, until the controls have moved on."""

    def __init__(self, model: FaceModel, vertices: Ints | slice, reuse: float, is_rough: bool = False) -> None:
        """vertices: the patch's, among the model's. reuse: how far a control may move, in spans.

        is_rough: the Jacobian is that of the plain keys.
        """
        self._model, self._vertices, self._reuse, self._is_rough = model, vertices, reuse, is_rough
        self._known: tuple[Floats, Floats] | None = None
        self.jacobian_converged = True  # the one that is kept

    def at(self, control_map: ControlMap, values: Floats) -> PosedFace:
        return self._model.at(control_map.pose(values))

    def positions(self, posed: PosedFace) -> Floats:
        return posed.positions[self._vertices]

    def jacobian(self, control_map: ControlMap, values: Floats, posed: PosedFace) -> Floats:
        """By a span of each control, (3 P, C)."""
        amounts = control_map.controls.amounts(values)
        if self._known is None or np.abs(amounts - self._known[0]).max() > self._reuse:
            posed = posed.keys if self._is_rough else posed
            jacobian = posed.jacobian(control_map.derivatives(values))[:, self._vertices]
            self._known = amounts, np.ascontiguousarray(jacobian.reshape(len(values), -1).T, float)
            self.jacobian_converged = posed.derivatives_converged
        return self._known[1]
