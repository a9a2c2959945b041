"""What every energy is made from: a rig's flesh under the artist's settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..anatomy.flexing import Flexing
from ..anatomy.layers import PAINTABLE, Layers, layers_of
from ..anatomy.lip_line import LipLine
from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats, Sparse
from ..face.pose import Pose
from ..geometry import tetrahedra
from .activation import muscle_settings
from .drive import Drive, drive, drive_derivative
from .moduli import stress_scale
from .sculpted import Sculpted
from .settings import Settings


@dataclass
class ScalarStiffness:
    """What the Hessian would be if x, y and z did not act on each other, in parts that the energies add to."""

    of_tets: Floats  # (T,): weights of the Laplacian
    of_nodes: Floats  # (N,): springs
    matrices: list[Sparse]  # each (N, N)


class Body:
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings, dtype: Any) -> None:
        self.rig, self.morphs, self.settings, self.dtype = rig, morphs, settings, np.dtype(dtype)
        self.strengths = np.array([muscle.strength for muscle in muscle_settings(rig.muscles, settings)])  # (M,)
        follow, flesh_tracks, stiffness = self._painted()
        # At each node, (N,).
        self.follow = (settings.follow_sculpt * follow).clip(0, 1)
        self.flesh_tracks = settings.flesh_tracks * flesh_tracks.clip(0)
        self.shear = settings.shear_modulus * stiffness.clip(0.05)
        self.stress_scale = stress_scale(settings)
        self.stiffness_parts = ScalarStiffness(np.zeros(rig.tet_count), np.zeros(len(follow)), [])

    @cached_property
    def node_volumes(self) -> Floats:
        return self.rig.flesh.node_volumes()

    @cached_property
    def layers(self) -> Layers:
        return layers_of(self.rig, {name: getattr(self.settings, f"{name}_map") for name in PAINTABLE})

    @cached_property
    def lips(self) -> LipLine:
        return LipLine(self.rig)

    @cached_property
    def scalar_stiffness(self) -> Sparse:
        """A Laplacian with the springs, (N, N). Every energy adds to it, so none may ask for it as it is made."""
        flesh, parts = self.rig.flesh, self.stiffness_parts
        matrix = tetrahedra.laplacian(flesh.nodes, flesh.tets, parts.of_tets)
        matrix.setdiag(matrix.diagonal() + parts.of_nodes)
        return sum(parts.matrices, matrix)

    def drive(self, pose: Pose) -> Drive:
        at = drive(self.rig, self.morphs, self.settings, pose)
        extras = self._extras(pose)
        return at.with_flexing(self._flexing(extras, at.lines)) if extras.any() else at

    def drive_derivative(self, at: Drive, weights: Floats, bones: Floats) -> Drive:
        change, extras = (
            drive_derivative(self.rig, self.morphs, self.settings, at, weights, bones),
            self._extras(at.pose),
        )
        return change.with_flexing(self._flexing.derivative(extras, at.lines, change.lines)) if extras.any() else change

    def sculpted(self, measure: Callable[[Drive], Floats]) -> Sculpted:
        return Sculpted(self.rig, self.settings, lambda pose: measure(self.drive(pose)))

    @cached_property
    def _flexing(self) -> Flexing:
        return Flexing(self.rig, self.layers)

    def _extras(self, pose: Pose) -> Floats:
        """The added activations that flex living tissue."""
        return pose.extra_activations * self.strengths * self.settings.living

    def _painted(self) -> list[Floats]:
        """The painted maps, carried to the nodes."""
        maps = self.settings.follow_sculpt_map, self.settings.flesh_tracks_map, self.settings.stiffness_map
        poisson = self.rig.flesh.poisson() if any(painted is not None for painted in maps) else None
        unpainted = np.ones(len(self.rig.flesh.nodes))
        return [poisson.morph(painted) if poisson and painted is not None else unpainted for painted in maps]
