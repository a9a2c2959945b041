"""The whole energy of a rig's flesh, made ready for one pose after another."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..anatomy.morphs import Morphs
from ..arrays import Floats, Sparse
from ..geometry import tetrahedra
from ..pose import Pose
from ..rig import Rig
from .activation import muscle_settings
from .cells import Cells
from .drive import Drive, drive, drive_slope
from .elastic import Elastic
from .exertion import Exertion
from .fibres import FibreTension
from .sculpted import Sculpted, lone_key
from .settings import Settings
from .springs import Springs, Tracks

_STIFFENING = 2.0  # stands in for the volume term, which a scalar matrix cannot hold


class Problem(NamedTuple):
    """One pose's energy."""

    pose: Pose
    drive: Drive
    terms: tuple[Elastic, Elastic, Springs]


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
            slides = np.maximum(slides, np.linalg.norm(self.drive(lone_key(rig, key)).pin_offsets, axis=1))
        self._tracks = Tracks(rig, settings, settings.flesh_tracks * flesh_tracks.clip(0), slides)
        self._exertion = Exertion(rig, self.scalar_stiffness, strengths)
        self._volumes = Sculpted(rig, settings, lambda pose: self._cells.volume_ratios(self.drive(pose).morph))
        self._pins = Sculpted(rig, settings, lambda pose: self.drive(pose).pin_offsets)

    @cached_property
    def scalar_stiffness(self) -> Sparse:
        """A Laplacian with the springs, (N, N): what the Hessian would be if x, y and z did not act on each other."""
        flesh = self.rig.flesh
        matrix = tetrahedra.laplacian(flesh.nodes, flesh.tets, _STIFFENING * self._cells.shear_weights)
        matrix.setdiag(matrix.diagonal() + self._tracks.stiffness)
        return matrix

    def drive(self, pose: Pose) -> Drive:
        return drive(self.rig, self._morphs, self.settings, pose)

    def posed(self, pose: Pose) -> Problem:
        at = self.drive(pose)
        morph = at.morph.astype(self.dtype)
        terms = (
            self._cells.posed(morph, self._volumes(pose.weights)),
            self._fibres.posed(morph, at.own, at.activations),
            self._tracks.posed(self._pull(at, self._pins(pose.weights)), self.dtype),
        )
        return Problem(pose, at, terms)

    def gradient_slope(self, problem: Problem, u: Floats, weights: Floats, bones: Floats) -> Floats:
        """The derivative of the gradient at a fixed u, along a change of the weights, (K,), and bones, (B, 3, 4)."""
        slope = drive_slope(self.rig, self._morphs, self.settings, problem.pose, problem.drive, weights, bones)
        cells, fibres, _ = problem.terms
        return (
            cells.gradient_slope(u, slope.morph, *self._cells.slopes(cells, slope.morph, self._volumes.slope(weights)))
            + fibres.gradient_slope(
                u, slope.morph, *self._fibres.slopes(fibres, slope.morph, slope.own, slope.activations)
            )
            - self._pull(slope, self._pins.slope(weights))
        )

    def _pull(self, at: Drive, meant_offsets: Floats) -> Floats:
        return self._tracks.pin_pull(at.pin_offsets - meant_offsets) + self._exertion.pull(at.activations - at.own)

    def _painted(self) -> list[Floats]:
        """The painted maps, carried to the nodes."""
        maps = self.settings.follow_sculpt_map, self.settings.flesh_tracks_map, self.settings.stiffness_map
        poisson = self.rig.flesh.poisson() if any(painted is not None for painted in maps) else None
        unpainted = np.ones(len(self.rig.flesh.nodes))
        return [poisson.morph(painted) if poisson and painted is not None else unpainted for painted in maps]
