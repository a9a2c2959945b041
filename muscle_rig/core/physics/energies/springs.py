"""Zero-length springs on single nodes: the tracks to the morph, the pins to the bones, and the border."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from ...anatomy.flesh import Flesh
from ...arrays import Floats
from ...geometry import tetrahedra
from ...geometry.ramps import smoothstep
from ..activation import muscle_settings
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..hessian import Hessian
from ..sculpted import lone_key
from ..settings import Settings
from .energy import Energy

_PIN_LENGTH = 3.0  # mm, as a track's
_PIN_SLACK = 1.5  # mm: where some key slides the flesh much further than this, the sculptor meant it to be loose
_BORDER_LENGTH = 0.05
_THIN = 3.2, 2.0  # mm of flesh under the skin: half the thickness of a lip
_THIN_LENGTH = 3.0  # mm


@dataclass(frozen=True)
class Springs:
    stiffness: Floats  # (N, 3), alike along all axes
    pull: Floats | float  # (N, 3): the force at u = 0

    def energy(self, u: Floats) -> float:
        return float(np.sum((self.stiffness * u / 2 - self.pull) * u, dtype=float))

    def add_gradient(self, u: Floats, gradient: Floats) -> None:
        gradient += self.stiffness * u
        if np.ndim(self.pull):
            gradient -= self.pull

    def add_hessian(self, u: Floats, hessian: Hessian) -> None:
        hessian.add_diagonal(self.stiffness[:, 0])


class Tracks(Energy[Springs]):
    """Stiffness is mu / l^2 for each unit of volume, so that it does not depend on the size of a cell."""

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        rig, settings = body.rig, body.settings
        flesh, mu = rig.flesh, settings.shear_modulus
        self._pin_stiffness = pin_stiffness(body, mu)
        self._meant_offsets = body.sculpted(lambda at: at.pin_offsets)

        filled, stiffness = body.node_volumes, muscle_tracks(body, mu)
        stiffness += mu * body.flesh_tracks * (filled / settings.flesh_track_length**2 + thin_skin(flesh, filled))
        stiffness += border_stiffness(flesh, mu)
        stiffness[rig.pins.nodes] += self._pin_stiffness
        self._stiffness, self._along_axes = stiffness, along_axes(stiffness, body.dtype)

    @staticmethod
    def applies(settings: Settings) -> bool:
        return not settings.living

    def posed(self, at: Drive) -> Springs:
        pull = self._pull(at.pin_offsets - self._meant_offsets(at.pose))
        return Springs(self._along_axes, pull.astype(self.body.dtype))

    def gradient_derivative(self, term: Springs, u: Floats, change: Drive) -> Floats:
        return -self._pull(change.pin_offsets - self._meant_offsets.derivative(change.pose.weights))

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.of_nodes += self._stiffness

    def _pull(self, pin_offsets: Floats) -> Floats:
        """The force at u = 0, (N, 3)."""
        pull = np.zeros((len(self._stiffness), 3))
        pull[self.body.rig.pins.nodes] = self._pin_stiffness[:, None] * pin_offsets
        return pull


def along_axes(stiffness: Floats, dtype: Any) -> Floats:
    return np.repeat(stiffness.astype(dtype), 3).reshape(-1, 3)


def muscle_tracks(body: Body, mu: float) -> Floats:
    """(N,)."""
    flesh, muscles, fibres = body.rig.flesh, body.rig.muscles, body.rig.muscles.fibres
    per_muscle = np.array([muscle.track_stiffness for muscle in muscle_settings(muscles, body.settings)])
    entries = tetrahedra.volumes(flesh.nodes, flesh.tets)[fibres.tets] * fibres.fractions * per_muscle[fibres.muscles]
    entries *= mu / body.settings.muscle_track_length**2
    return tetrahedra.to_nodes(flesh.tets[fibres.tets], entries, len(flesh.nodes))


def pin_stiffness(body: Body, mu: float) -> Floats:
    """(P,)."""
    rig = body.rig
    slides = np.zeros(len(rig.pins.nodes))  # the furthest that a key takes each pin from its bone
    for key in range(len(rig.survey.face.key_names)):
        slides = np.maximum(slides, np.linalg.norm(body.drive(lone_key(rig, key)).pin_offsets, axis=1))
    return mu / _PIN_LENGTH**2 * rig.pins.volumes / (1 + (slides / _PIN_SLACK) ** 2) ** 2


def border_stiffness(flesh: Flesh, mu: float) -> Floats:
    """(N,)."""
    return mu / _BORDER_LENGTH**2 * tetrahedra.volumes(flesh.nodes, flesh.tets).mean() * flesh.is_border


def thin_skin(flesh: Flesh, volumes: Floats) -> Floats:
    """A track for each unit of skin where the flesh is a thin flap, which would else buckle as its volume returns."""
    areas, spacing = np.abs(flesh.skin.stiffness.sum(axis=1)), 2.0
    at = (flesh.nodes / spacing - np.floor(flesh.nodes.min(axis=0) / spacing) + 1).T
    sums = np.zeros((2, *(at.max(axis=1).astype(int) + 3)))
    for grid, amounts in zip(sums, (volumes, areas)):
        np.add.at(grid, tuple(np.rint(at).astype(int)), amounts)
    volume, area = (map_coordinates(gaussian_filter(grid, 4 / spacing, mode="constant"), at, order=1) for grid in sums)
    return areas / _THIN_LENGTH * smoothstep(volume / (area + 1e-9), *_THIN)
