"""The whole energy of a rig, made ready for one pose after another."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..anatomy.morphs import Morphs
from ..arrays import Floats, Sparse
from ..geometry import tetrahedra
from ..pose import Pose
from ..rig import Rig
from .activation import activations, centre_lines, muscle_settings
from .cells import Cells
from .fibres import FibreTension
from .sculpted import Sculpted, lone_key
from .settings import Settings
from .springs import Tracks
from .terms import Term

_STIFFENING = 2.0  # stands in for the volume term, which a scalar matrix cannot hold


@dataclass(frozen=True)
class Problem:
    """One pose's energy."""

    terms: tuple[Term, ...]
    activations: Floats  # (M,)
    morph: Floats  # (N, 3): X_morphed - X_rest


class Model:
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings, dtype: Any) -> None:
        self.rig, self._morphs, self.settings, self.dtype = rig, morphs, settings, np.dtype(dtype)
        flesh = rig.flesh
        follow, flesh_tracks, stiffness = self._painted()
        follow = (settings.follow_sculpt * follow).clip(0, 1)
        shear = settings.shear_modulus * stiffness.clip(0.05)
        self._cells = Cells(flesh, shear, settings.bulk_modulus, follow, dtype)
        strengths = np.array([muscle.strength for muscle in muscle_settings(rig.muscles, settings)])
        self._fibres = FibreTension(flesh, rig.muscles.fibres, settings.fibre_stress * strengths, follow, dtype)
        slides = np.zeros(len(rig.pins.nodes))
        for key in range(len(rig.survey.face.key_names)):
            slides = np.maximum(slides, np.linalg.norm(self._pin_offsets(lone_key(rig, key)), axis=1))
        self._tracks = Tracks(rig, settings, settings.flesh_tracks * flesh_tracks.clip(0), slides)
        self._volumes = Sculpted(rig, settings, lambda pose: self._cells.volume_ratios(self.morph(pose)))
        self._pins = Sculpted(rig, settings, self._pin_offsets)

    def scalar_stiffness(self) -> Sparse:
        """A Laplacian with the springs, (N, N): what the Hessian would be if x, y and z did not act on each other."""
        flesh = self.rig.flesh
        matrix = tetrahedra.laplacian(flesh.nodes, flesh.tets, _STIFFENING * self._cells.shear_weights)
        matrix.setdiag(matrix.diagonal() + self._tracks.stiffness)
        return matrix

    def posed(self, pose: Pose) -> Problem:
        rig, morph = self.rig, self.morph(pose)
        jaw = rig.survey.jaw.motion(pose.weights, pose.bones)
        own = activations(rig.muscles, centre_lines(rig.muscles, morph, jaw), self.settings)
        total = (own + pose.extra_activations).clip(0, 1)
        terms = (
            self._cells.posed(morph, self._volumes(pose.weights)),
            self._fibres.posed(morph, own, total),
            self._tracks.posed(self._pin_offsets(pose, morph) - self._pins(pose.weights), total - own, self.dtype),
        )
        return Problem(terms, total, morph)

    def morph(self, pose: Pose) -> Floats:
        return (self._morphs.positions(self.rig.survey, self.rig.flesh, pose) - self.rig.flesh.nodes).astype(self.dtype)

    def _pin_offsets(self, pose: Pose, morph: Floats | None = None) -> Floats:
        pins, morph = self.rig.pins, self.morph(pose) if morph is None else morph
        jaw = self.rig.survey.jaw.motion(pose.weights, pose.bones) - np.eye(3, 4)
        return pins.on_jaw[:, None] * (self.rig.flesh.nodes[pins.nodes] @ jaw[:, :3].T + jaw[:, 3]) - morph[pins.nodes]

    def _painted(self) -> list[Floats]:
        """The painted maps, carried to the nodes."""
        maps = self.settings.follow_sculpt_map, self.settings.flesh_tracks_map, self.settings.stiffness_map
        poisson = self.rig.flesh.poisson() if any(painted is not None for painted in maps) else None
        unpainted = np.ones(len(self.rig.flesh.nodes))
        return [poisson.morph(painted) if poisson and painted is not None else unpainted for painted in maps]
