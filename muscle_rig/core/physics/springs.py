"""Zero-length springs on single nodes: the tracks to the morph, the pins to the bones, and the border."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from ..anatomy.flesh import Flesh
from ..arrays import Floats
from ..geometry import tetrahedra
from ..geometry.ramps import smoothstep
from ..rig import Rig
from .activation import muscle_settings
from .hessian import Hessian
from .settings import Settings

_PIN_LENGTH = 3.0  # mm, as a track's
_PIN_SLACK = 1.5  # mm: where some key slides the flesh much further than this, the sculptor meant it to be loose
_BORDER_LENGTH = 0.05
_THIN = 3.2, 2.0  # mm of flesh under the skin: half the thickness of a lip
_THIN_LENGTH = 3.0  # mm


@dataclass(frozen=True)
class Springs:
    stiffness: Floats  # (N, 3), alike along all axes
    pull: Floats  # (N, 3): the force at u = 0

    def energy(self, u: Floats) -> float:
        return float(np.sum((self.stiffness * u / 2 - self.pull) * u, dtype=float))

    def add_gradient(self, u: Floats, gradient: Floats) -> None:
        gradient += self.stiffness * u
        gradient -= self.pull

    def add_hessian(self, u: Floats, hessian: Hessian) -> None:
        hessian.add_diagonal(self.stiffness[:, 0])


class Tracks:
    """Stiffness is mu / l^2 for each unit of volume, so that it does not depend on the size of a cell."""

    def __init__(self, rig: Rig, settings: Settings, flesh_tracks: Floats, pin_slides: Floats) -> None:
        """flesh_tracks: at each node, (N,). pin_slides: the furthest that a key takes each pin from its bone, (P,)."""
        flesh, muscles, fibres, mu = rig.flesh, rig.muscles, rig.muscles.fibres, settings.shear_modulus
        count, volumes = len(flesh.nodes), tetrahedra.volumes(flesh.nodes, flesh.tets)
        per_muscle = np.array([muscle.track_stiffness for muscle in muscle_settings(muscles, settings)])
        entries = volumes[fibres.tets] * fibres.fractions * per_muscle[fibres.muscles]
        entries *= mu / settings.muscle_track_length**2
        self._pin_nodes = rig.pins.nodes
        self._pin_stiffness = mu / _PIN_LENGTH**2 * rig.pins.volumes / (1 + (pin_slides / _PIN_SLACK) ** 2) ** 2

        filled = tetrahedra.to_nodes(flesh.tets, volumes * flesh.fractions, count)
        self.stiffness = tetrahedra.to_nodes(flesh.tets[fibres.tets], entries, count)
        self.stiffness += mu * flesh_tracks * (filled / settings.flesh_track_length**2 + _thin_skin(flesh, filled))
        self.stiffness += mu / _BORDER_LENGTH**2 * volumes.mean() * flesh.is_border
        self.stiffness[self._pin_nodes] += self._pin_stiffness

    def posed(self, pull: Floats, dtype: np.dtype) -> Springs:
        return Springs(np.repeat(self.stiffness.astype(dtype), 3).reshape(-1, 3), pull.astype(dtype))

    def pin_pull(self, pin_offsets: Floats) -> Floats:
        """The force at u = 0, (N, 3)."""
        pull = np.zeros((len(self.stiffness), 3))
        pull[self._pin_nodes] = self._pin_stiffness[:, None] * pin_offsets
        return pull


def _thin_skin(flesh: Flesh, volumes: Floats) -> Floats:
    """A track for each unit of skin where the flesh is a thin flap, which would else buckle as its volume returns."""
    areas, spacing = np.abs(flesh.skin.stiffness.sum(axis=1)), 2.0
    at = (flesh.nodes / spacing - np.floor(flesh.nodes.min(axis=0) / spacing) + 1).T
    sums = np.zeros((2, *(at.max(axis=1).astype(int) + 3)))
    for grid, amounts in zip(sums, (volumes, areas)):
        np.add.at(grid, tuple(np.rint(at).astype(int)), amounts)
    volume, area = (map_coordinates(gaussian_filter(grid, 4 / spacing, mode="constant"), at, order=1) for grid in sums)
    return areas / _THIN_LENGTH * smoothstep(volume / (area + 1e-9), *_THIN)
