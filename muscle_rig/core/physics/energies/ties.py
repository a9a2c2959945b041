"""What holds living flesh to the morph: firm where it is lean or a ligament ties it down, and slack in the pads."""

import numpy as np

from .. import moduli
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..settings import Settings
from .energy import Unposed
from .springs import Springs, along_axes, border_stiffness, muscle_tracks, pin_stiffness, thin_skin

# Each is the length l of a stiffness mu / l^2 for each unit of volume, in mm, with the lean flesh's mu.
_LEAN_LENGTH, _PAD_LENGTH, _LIGAMENT_LENGTH = 7.0, 70.0, 6.0


class Ties(Unposed[Springs]):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        rig, settings, layers, volumes = body.rig, body.settings, body.layers, body.node_volumes
        mu, firmness = settings.shear_modulus * body.stress_scale, moduli.firmness(settings)
        slackness = moduli.by_fat(layers.fat, 1, firmness * (_LEAN_LENGTH / _PAD_LENGTH) ** 2)
        lean = volumes * (Settings.flesh_track_length / settings.flesh_track_length / _LEAN_LENGTH) ** 2
        stiffness = slackness * (
            mu * body.flesh_tracks * (lean + thin_skin(rig.flesh, volumes)) + muscle_tracks(body, mu)
        )
        stiffness += mu * firmness * volumes * (layers.ligaments / _LIGAMENT_LENGTH) ** 2
        stiffness += border_stiffness(rig.flesh, mu)
        stiffness[rig.pins.nodes] += pin_stiffness(body, mu) * np.sqrt(slackness[rig.pins.nodes])
        self._stiffness, self._springs = stiffness, Springs(along_axes(stiffness, body.dtype), 0.0)

    @staticmethod
    def applies(settings: Settings) -> bool:
        return settings.living

    def posed(self, at: Drive) -> Springs:
        return self._springs

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.of_nodes += self._stiffness
